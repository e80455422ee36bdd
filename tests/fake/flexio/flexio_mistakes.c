/* FlexIO kernels that go wrong, unless `mended` is set. */
#include <dpaintrin.h>
#include <libflexio-dev/flexio_dev.h>
#include <libflexio-dev/flexio_dev_err.h>
#include <libflexio-libc/string.h>
#include <stdint.h>

static uint64_t runs;

static void count_run(void)
{
    __atomic_fetch_add(&runs, 1, __ATOMIC_SEQ_CST);
}

static struct flexio_dev_thread_ctx *context(void)
{
    struct flexio_dev_thread_ctx *thread;

    flexio_dev_get_thread_ctx(&thread);
    return thread;
}

__dpa_rpc__ uint64_t count(void) { return __atomic_load_n(&runs, __ATOMIC_SEQ_CST); }

__dpa_rpc__ uint64_t check(uint8_t code)
{
    if (code)
        flexio_dev_error(code); /* error */
    return flexio_dev_get_and_rst_errno(context());
}

__dpa_rpc__ uint64_t finish_process(void)
{
    flexio_dev_process_finish();
    return 1;
}

__dpa_rpc__ uint64_t load(const uint64_t *address) { return *address; }

__dpa_rpc__ uint64_t delay(uint64_t microseconds)
{
    uint64_t start = __dpa_thread_time();

    while (__dpa_thread_time() - start < microseconds)
        ;
    return 1;
}

__dpa_rpc__ uint64_t wake(uint32_t id)
{
    flexio_dev_event_handler_activate(id); /* wake */
    return 0;
}

__dpa_rpc__ uint64_t say(int stream, uint8_t level)
{
    return flexio_dev_msg(stream, level, "level %d\n", level); /* say */
}

__dpa_rpc__ uint64_t put(void) { return flexio_dev_puts(context(), "100% plain\n"); }

__dpa_global__ void task(void) { count_run(); } /* task */

__dpa_global__ void spin(void)
{
    while (count() == 0)
        ;
}

__dpa_global__ void note_worker(uint32_t *id) { *id = flexio_dev_get_thread_id(context()); }

__dpa_global__ void task_that_reschedules(uint64_t mended)
{
    if (!mended)
        flexio_dev_thread_reschedule(); /* reschedules */
}

__dpa_global__ void returns(uint64_t mended)
{
    if (mended)
        flexio_dev_thread_finish();
}

__dpa_global__ void serve(uint64_t again)
{
    count_run();
    if (again)
        flexio_dev_thread_reschedule();
    flexio_dev_thread_finish();
}

__dpa_global__ void yields(void)
{
    count_run();
    flexio_dev_yield_and_retrigger(); /* yields */
    count_run();
    flexio_dev_thread_finish();
}

__dpa_global__ void tell_name(char *name)
{
    memcpy(name, flexio_dev_get_current_thread_name(), sizeof "tell_name");
    __dpa_thread_memory_writeback();
    count_run();
    flexio_dev_thread_finish();
}
