/* An ordinary DOCA host, with nothing of doca_py in it: it sums squares on the DPA. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include <doca_argp.h>
#include <doca_dev.h>
#include <doca_dpa.h>
#include <doca_log.h>
#include <doca_sync_event.h>

DOCA_LOG_REGISTER(SQUARES);

#define MOST_VALUES 64

#define CHECK(call)                                                    \
    do {                                                               \
        doca_error_t error = (call);                                   \
        if (error != DOCA_SUCCESS) {                                   \
            DOCA_LOG_ERR("%s: %s", #call, doca_error_get_descr(error)); \
            exit(EXIT_FAILURE);                                        \
        }                                                              \
    } while (0)

/* dpacc defines these. */
extern struct doca_dpa_app *squares_app;
extern doca_dpa_func_t square, sum;

static doca_error_t set_count(void *value, void *count)
{
    *(int *)count = *(int *)value;
    return *(int *)count > 0 && *(int *)count <= MOST_VALUES ? DOCA_SUCCESS
                                                             : DOCA_ERROR_INVALID_VALUE;
}

static int read_count(int argc, char **argv)
{
    struct doca_argp_param *param;
    int count = 8;

    CHECK(doca_argp_init("squares", &count));
    CHECK(doca_argp_param_create(&param));
    doca_argp_param_set_short_name(param, "n");
    doca_argp_param_set_long_name(param, "count");
    doca_argp_param_set_description(param, "How many values to square, from 1 to 64");
    doca_argp_param_set_type(param, DOCA_ARGP_TYPE_INT);
    doca_argp_param_set_callback(param, set_count);
    CHECK(doca_argp_register_param(param));
    CHECK(doca_argp_start(argc, argv));
    CHECK(doca_argp_destroy());
    return count;
}

static struct doca_dev *open_device(void)
{
    struct doca_devinfo **list;
    struct doca_dev *dev = NULL;
    uint32_t count;

    CHECK(doca_devinfo_create_list(&list, &count));
    for (uint32_t i = 0; i < count && !dev; i++)
        if (doca_dpa_cap_is_supported(list[i]) == DOCA_SUCCESS)
            CHECK(doca_dev_open(list[i], &dev));
    CHECK(doca_devinfo_destroy_list(list));
    CHECK(dev ? DOCA_SUCCESS : DOCA_ERROR_NOT_FOUND);
    return dev;
}

int main(int argc, char **argv)
{
    uint64_t values[MOST_VALUES], total;
    doca_dpa_dev_uintptr_t heap;
    struct doca_sync_event *done;
    struct doca_dev *dev;
    struct doca_dpa *dpa;
    int count;

    CHECK(doca_log_backend_create_standard());
    count = read_count(argc, argv);
    for (int i = 0; i < count; i++)
        values[i] = i + 1;

    dev = open_device();
    CHECK(doca_dpa_create(dev, &dpa));
    CHECK(doca_dpa_set_app(dpa, squares_app));
    CHECK(doca_dpa_start(dpa));
    CHECK(doca_sync_event_create(&done));
    CHECK(doca_sync_event_add_publisher_location_dpa(done, dpa));
    CHECK(doca_sync_event_add_subscriber_location_cpu(done, dev));
    CHECK(doca_sync_event_start(done));

    CHECK(doca_dpa_mem_alloc(dpa, count * sizeof *values, &heap));
    CHECK(doca_dpa_h2d_memcpy(dpa, heap, values, count * sizeof *values));
    CHECK(doca_dpa_kernel_launch_update_set(dpa, NULL, 0, done, 1, count, square, heap));
    CHECK(doca_sync_event_wait_gt(done, 0, UINT64_MAX));
    CHECK(doca_dpa_rpc(dpa, sum, &total, heap, (uint32_t)count));
    printf("The squares of 1 to %d add up to %" PRIu64 "\n", count, total);

    CHECK(doca_dpa_mem_free(dpa, heap));
    CHECK(doca_sync_event_destroy(done));
    CHECK(doca_dpa_destroy(dpa));
    CHECK(doca_dev_close(dev));
    return EXIT_SUCCESS;
}
