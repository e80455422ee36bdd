/* Each RDMA call as an RPC, so that a test can make them in any order. */
#include <doca_dpa_dev_rdma.h>
#include <dpaintrin.h>

/* An mmap and an address in it. */
struct place {
	uint64_t address;
	doca_dpa_dev_mmap_t mmap;
} __dpa_global__;

struct end {
	doca_dpa_dev_t dpa;
	doca_dpa_dev_rdma_t rdma;
	uint32_t connection;
} __dpa_global__;

struct report {
	uint32_t type, connection, immediate, index;
};

#define END(end) (end).rdma, (end).connection
#define AT(place) (place).mmap, (place).address
#define RPC(name, call, ...) \
	__dpa_rpc__ uint64_t name(__VA_ARGS__) \
	{ \
		doca_dpa_dev_device_set(end.dpa); \
		doca_dpa_dev_rdma_##call; \
		return 0; \
	}

RPC(post_receive, post_receive(end.rdma, AT(to), size), struct end end, struct place to, uint64_t size)
RPC(receive_ack, receive_ack(end.rdma, count), struct end end, uint32_t count)
RPC(post_send, post_send(END(end), AT(from), size, flags),
    struct end end, struct place from, uint64_t size, uint32_t flags)
RPC(post_send_imm, post_send_imm(END(end), AT(from), size, immediate, flags),
    struct end end, struct place from, uint64_t size, uint32_t immediate, uint32_t flags)
RPC(post_read, post_read(END(end), AT(to), AT(from), size, flags),
    struct end end, struct place to, struct place from, uint64_t size, uint32_t flags)
RPC(post_write, post_write(END(end), AT(to), AT(from), size, flags),
    struct end end, struct place to, struct place from, uint64_t size, uint32_t flags)
RPC(post_write_imm, post_write_imm(END(end), AT(to), AT(from), size, immediate, flags),
    struct end end, struct place to, struct place from, uint64_t size, uint32_t immediate, uint32_t flags)
RPC(post_add, post_atomic_fetch_add(END(end), AT(to), value, flags),
    struct end end, struct place to, uint64_t value, uint32_t flags)
RPC(signal_set, signal_set(END(end), event, value),
    struct end end, doca_dpa_dev_sync_event_remote_net_t event, uint64_t value)
RPC(signal_add, signal_add(END(end), event, value),
    struct end end, doca_dpa_dev_sync_event_remote_net_t event, uint64_t value)

#define BUF doca_dpa_dev_buf_array_get_buf
#define FLUSH DOCA_DPA_DEV_SUBMIT_FLAG_FLUSH

__dpa_rpc__ uint64_t receive_buffers(struct end end, doca_dpa_dev_buf_arr_t local)
{
	doca_dpa_dev_device_set(end.dpa);
	for (int i = 0; i < 3; i++)
		doca_dpa_dev_rdma_post_buf_receive(end.rdma, BUF(local, i));
	return 0;
}

/* Uses element i of `local` for element i of `remote`, each with another operation. */
__dpa_rpc__ uint64_t post_buffers(struct end end, doca_dpa_dev_buf_arr_t local, doca_dpa_dev_buf_arr_t remote)
{
	doca_dpa_dev_device_set(end.dpa);
	doca_dpa_dev_rdma_post_buf_send(END(end), BUF(local, 0), 0);
	doca_dpa_dev_rdma_post_buf_send_imm(END(end), BUF(local, 1), 11, 0);
	doca_dpa_dev_rdma_post_buf_write_imm(END(end), BUF(remote, 2), BUF(local, 2), 22, 0);
	doca_dpa_dev_rdma_post_buf_write(END(end), BUF(remote, 3), BUF(local, 3), 0);
	doca_dpa_dev_rdma_post_buf_read(END(end), BUF(local, 4), BUF(remote, 4), 0);
	doca_dpa_dev_rdma_post_buf_atomic_fetch_add(END(end), BUF(remote, 5), 1000, FLUSH);
	return 0;
}

__dpa_global__ void next_report(doca_dpa_dev_t dpa, doca_dpa_dev_completion_t completion, uint64_t address)
{
	doca_dpa_dev_completion_element_t element;

	doca_dpa_dev_device_set(dpa);
	while (!doca_dpa_dev_get_completion(completion, &element))
		;
	*(struct report *)address = (struct report){
		.type = doca_dpa_dev_get_completion_type(element),
		.connection = doca_dpa_dev_get_completion_user_data(element),
		.immediate = doca_dpa_dev_get_completion_immediate(element),
		.index = doca_dpa_dev_rdma_completion_get_wr_index(element),
	};
	doca_dpa_dev_completion_ack(completion, 1);
}

/* Reads a word of the heap once `ready` is set, and tells nobody until `leave` is. */
__dpa_global__ void read_word(doca_dpa_dev_sync_event_t ready, uint64_t from, uint64_t to,
			      doca_dpa_dev_sync_event_t leave)
{
	doca_dpa_dev_sync_event_wait_gt(ready, 0, UINT64_MAX);
	*(uint64_t *)to = *(uint64_t *)from;
	doca_dpa_dev_sync_event_wait_gt(leave, 0, UINT64_MAX);
}

/* Reads a word between two signals to the peer, the second of which says that it may be replaced. */
__dpa_global__ void read_between_signals(struct end end, doca_dpa_dev_sync_event_remote_net_t first,
					 doca_dpa_dev_sync_event_remote_net_t second, uint64_t from, uint64_t to,
					 doca_dpa_dev_sync_event_t leave)
{
	doca_dpa_dev_rdma_signal_set(END(end), first, 1);
	*(uint64_t *)to = *(uint64_t *)from;
	doca_dpa_dev_rdma_signal_set(END(end), second, 1);
	doca_dpa_dev_sync_event_wait_gt(leave, 0, UINT64_MAX);
}

/* The pause lets later signals arrive, which it has not waited for. */
__dpa_global__ void write_after(doca_dpa_dev_sync_event_t ready, struct end end, struct place to,
				struct place from)
{
	doca_dpa_dev_sync_event_wait_gt(ready, 0, UINT64_MAX);
	for (uint64_t start = __dpa_thread_time(); __dpa_thread_time() - start < 1000;)
		;
	doca_dpa_dev_rdma_post_write(END(end), AT(to), AT(from), 8, FLUSH);
}

/* Spins until the first word reaches `count`, and then adds up the next two. */
__dpa_global__ void await_count(uint64_t address, uint64_t count)
{
	uint64_t *words = (uint64_t *)address;

	while (*(volatile uint64_t *)words < count)
		;
	__dpa_thread_system_fence();
	words[3] = words[1] + words[2];
}
