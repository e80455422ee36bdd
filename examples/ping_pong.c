#include <doca_dpa_dev.h>
#include <doca_dpa_dev_rdma.h>

/* The send is submitted at once and reports nothing, so every completion is a receive. */
#define QUIETLY (DOCA_DPA_DEV_SUBMIT_FLAG_FLUSH | DOCA_DPA_DEV_SUBMIT_FLAG_OPTIMIZE_REPORTS)

struct player {
	uint64_t incoming, outgoing; /* the ball is a number that grows with each hit */
	uint64_t last, returns;
	doca_dpa_dev_t dpa; /* the context that owns the endpoint */
	doca_dpa_dev_rdma_t rdma;
	doca_dpa_dev_completion_t completion;
	doca_dpa_dev_sync_event_t done;
	doca_dpa_dev_mmap_t mmap; /* covers this struct */
	uint32_t connection;
};

static void expect(struct player *me)
{
	doca_dpa_dev_rdma_post_receive(me->rdma, me->mmap, (uint64_t)&me->incoming, sizeof(me->incoming));
}

static void hit(struct player *me, uint64_t ball)
{
	me->outgoing = ball;
	doca_dpa_dev_rdma_post_send(me->rdma, me->connection, me->mmap, (uint64_t)&me->outgoing,
				    sizeof(me->outgoing), QUIETLY);
}

__dpa_rpc__ uint64_t serve(doca_dpa_dev_t dpa, uint64_t server, uint64_t receiver)
{
	doca_dpa_dev_device_set(dpa);
	expect((struct player *)server);
	expect((struct player *)receiver);
	hit((struct player *)server, 1);
	return 0;
}

/* Woken by each ball that arrives. */
__dpa_global__ void play(uint64_t arg)
{
	struct player *me = (struct player *)arg;
	doca_dpa_dev_completion_element_t element;

	doca_dpa_dev_device_set(me->dpa);
	while (doca_dpa_dev_get_completion(me->completion, &element)) {
		uint64_t ball = me->incoming;

		doca_dpa_dev_completion_ack(me->completion, 1);
		if (ball == me->last) {
			doca_dpa_dev_sync_event_update_set(me->done, ball);
			doca_dpa_dev_thread_finish();
		}
		me->returns++;
		expect(me);
		hit(me, ball + 1);
	}
	doca_dpa_dev_completion_request_notification(me->completion);
	doca_dpa_dev_thread_reschedule();
}
