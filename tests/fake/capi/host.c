/* Many small hosts in one. The first argument chooses, and a second is the mistake to make. */
#define _GNU_SOURCE
#include <assert.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <doca_buf_inventory.h>
#include <doca_dev.h>
#include <doca_dma.h>
#include <doca_dpa.h>
#include <doca_mmap.h>
#include <doca_pe.h>
#include <doca_sync_event.h>
#include <libflexio/flexio.h>

#include "shared.h"

#define OK(call) assert((call) == 0)

extern struct doca_dpa_app *test_app;
extern doca_dpa_func_t mix, answer, load, share, draw, greet, spin, add, peek;

static const char *option;
static struct doca_dev *dev;
static struct doca_dpa *dpa;

static void start(void)
{
    struct doca_devinfo **list;
    uint32_t count;

    OK(doca_devinfo_create_list(&list, &count));
    OK(doca_dev_open(list[0], &dev));
    OK(doca_devinfo_destroy_list(list));
    OK(doca_dpa_create(dev, &dpa)); /* the context */
    OK(doca_dpa_set_app(dpa, test_app));
    OK(doca_dpa_start(dpa)); /* the start */
}

static struct doca_mmap *map(volatile void *memory, size_t size)
{
    struct doca_mmap *mmap;

    OK(doca_mmap_create(&mmap));
    OK(doca_mmap_add_dev(mmap, dev));
    OK(doca_mmap_set_permissions(mmap, DOCA_ACCESS_FLAG_LOCAL_READ_WRITE | DOCA_ACCESS_FLAG_PCI_READ_WRITE));
    OK(doca_mmap_set_memrange(mmap, (void *)memory, size));
    OK(doca_mmap_start(mmap));
    return mmap;
}

static struct doca_sync_event *event(void)
{
    struct doca_sync_event *event;

    OK(doca_sync_event_create(&event)); /* the event */
    OK(doca_sync_event_add_publisher_location_dpa(event, dpa));
    OK(doca_sync_event_add_subscriber_location_cpu(event, dev));
    OK(doca_sync_event_start(event));
    return event;
}

/* A round trip through memory, with no library call between the question and the answer. */
static void ask(struct doca_mmap *mmap, volatile uint64_t *words)
{
    doca_dpa_dev_mmap_t handle;

    words[0] = words[1] = 0;
    OK(doca_mmap_dev_get_dpa_handle(mmap, dev, &handle));
    OK(doca_dpa_kernel_launch_update_set(dpa, NULL, 0, NULL, 0, 1, answer, handle, words));
    words[0] = 41;
    while (words[1] != 42)
        sched_yield();
}

static void *ask_on_the_stack(void *unused)
{
    _Alignas(64) volatile uint64_t words[8];
    struct doca_mmap *mmap = map(words, sizeof words);

    ask(mmap, words);
    OK(doca_mmap_destroy(mmap));
    return unused;
}

static void memory(void)
{
    static _Alignas(64) uint64_t global[8];
    uint64_t *page = aligned_alloc(4096, 4096), *large = aligned_alloc(64, 1 << 20);
    struct doca_mmap *first = map(page + 8, 64), *second = map(page + 64, 64), *mmap;
    pthread_t thread;

    page[200] = 7;
    ask(first, page + 8);
    OK(doca_mmap_destroy(first));
    ask(second, page + 64);
    OK(doca_mmap_destroy(second));
    assert(page[200] == 7 && page[9] == 42);
    ask(map(global, sizeof global), global);
    ask(mmap = map(large, 1 << 20), large + 100000);
    OK(doca_mmap_destroy(mmap));
    large = realloc(large, 8 << 20);
    assert(large[100001] == 42);
    ask_on_the_stack(NULL);
    OK(pthread_create(&thread, NULL, ask_on_the_stack, NULL));
    OK(pthread_join(thread, NULL));
}

static volatile int is_done;

static void *count_up(void *counter)
{
    uint64_t own = 0;

    for (; !is_done; own++)
        ++*(volatile uint64_t *)counter;
    return (void *)own;
}

static void neighbour(void)
{
    uint64_t *page = memset(aligned_alloc(4096, 4096), 0, 4096);
    pthread_t thread;
    void *counted;

    OK(pthread_create(&thread, NULL, count_up, page));
    for (int round = 0; round < 100; round++)
        OK(doca_mmap_destroy(map(page + 8, 64)));
    is_done = 1;
    OK(pthread_join(thread, &counted));
    assert(page[0] == (uint64_t)counted);
}

static void forks(void)
{
    _Alignas(64) volatile uint64_t words[8] = {[7] = 1};
    struct doca_mmap *mmap = map(words, sizeof words);
    int status;

    if (!fork()) {
        words[7]++;
        start();
        ask_on_the_stack(NULL);
        _exit(words[7]);
    }
    wait(&status);
    assert(WEXITSTATUS(status) == 2 && words[7] == 1);
    ask(mmap, words);
}

static void arguments(void)
{
    struct block block = {{[0] = 1000, [9] = 20000}};
    uint64_t result;

    OK(doca_dpa_rpc(dpa, mix, &result, (int8_t)-3, (struct pair){2, 1ULL << 40}, 60000, block));
    printf("%" PRIu64 "\n", result);
}

static void overrun(void)
{
    doca_dpa_dev_uintptr_t words;
    uint64_t result;

    OK(doca_dpa_mem_alloc(dpa, 16, &words)); /* the buffer */
    OK(doca_dpa_memset(dpa, words, 0, 16));
    puts(doca_error_get_name(doca_dpa_rpc(dpa, load, &result, words, option ? 2 : 1)));
}

static void divide(void)
{
    doca_dpa_rpc(dpa, share, &(uint64_t){0}, 6UL, option ? 0UL : 2UL);
}

static void adds(void)
{
    doca_dpa_dev_sync_event_t handle;

    OK(doca_sync_event_get_dpa_handle(event(), dpa, &handle));
    OK(doca_dpa_rpc(dpa, add, &(uint64_t){0}, handle));
}

static void order(void)
{
    struct doca_sync_event *done = event();
    doca_dpa_dev_uintptr_t heap;
    uint64_t ranks[17], value = 0;

    OK(doca_dpa_mem_alloc(dpa, sizeof ranks, &heap));
    OK(doca_dpa_memset(dpa, heap, 0, sizeof ranks));
    OK(doca_dpa_kernel_launch_update_set(dpa, NULL, 0, done, 1, 16, draw, heap));
    while (!value)
        OK(doca_sync_event_get(done, &value));
    OK(doca_dpa_d2h_memcpy(dpa, ranks, heap, sizeof ranks));
    for (int index = 1; index < 17; index++)
        printf("%" PRIu64 " ", ranks[index]);
}

static void stale(void)
{
    struct doca_sync_event *done = event();
    uint64_t value;

    if (option)
        OK(doca_sync_event_destroy(done));
    doca_sync_event_get(done, &value); /* the stale use */
}

static void late(void)
{
    doca_dpa_set_app(dpa, test_app); /* the late call */
}

static void unmodelled(void)
{
    struct doca_devinfo_rep **list;
    uint32_t count;

    if (option)
        puts(doca_error_get_name(doca_devinfo_rep_create_list(dev, 0, &list, &count)));
}

static void polls(void)
{
    uint64_t result;

    puts(doca_error_get_name(doca_dpa_rpc(dpa, spin, &result)));
}

static void hang(void)
{
    struct doca_sync_event *never = event();

    printf("waiting\n");
    OK(doca_sync_event_update_set(never, 2));
    doca_sync_event_wait_gt(never, 3, UINT64_MAX); /* the wait */
}

static void masks(void)
{
    struct doca_sync_event *done = event();

    OK(doca_sync_event_update_set(done, 0x102));
    OK(doca_sync_event_wait_eq(done, option ? 0x102 : 2, 0xff));
}

static void on_alarm(int number)
{
    _exit(number);
}

static void rings(void)
{
    signal(SIGALRM, on_alarm);
    alarm(2);
    hang();
}

static volatile sig_atomic_t signals;

static void on_signal(int number)
{
    signals += number == SIGINT;
    is_done = number == SIGTERM;
    assert(write(1, "got\n", 4) == 4);
}

/* Its status is the number of SIGINTs that came before SIGTERM. */
static void counts(void)
{
    signal(SIGINT, on_signal);
    signal(SIGTERM, on_signal);
    puts("ready");
    fflush(stdout);
    while (!is_done)
        usleep(1000);
    exit(signals);
}

static int descend(volatile char *above)
{
    volatile char frame[1000] = {*above};

    return is_done ? 0 : descend(frame) + frame[0]; /* the recursion */
}

static void *overflow_here(void *unused)
{
    event();
    descend(&(char){0});
    return unused;
}

static void overflow(void)
{
    pthread_t thread;

    if (!option)
        overflow_here(NULL);
    OK(pthread_create(&thread, NULL, overflow_here, NULL));
    OK(pthread_join(thread, NULL));
}

static void no_result(void)
{
    doca_dpa_mem_alloc(dpa, 8, NULL); /* the NULL result */
}

static void inherits(void)
{
    if (!fork())
        _exit(doca_dpa_rpc(dpa, share, &(uint64_t){0}, 6UL, 2UL));
    wait(NULL);
}

#define LARGE (1 << 28)

static size_t resident_bytes(void *memory)
{
    static unsigned char pages[LARGE / 4096];
    size_t total = 0;

    OK(mincore(memory, LARGE, pages));
    for (int index = 0; index < LARGE / getpagesize(); index++)
        total += (pages[index] & 1) * getpagesize();
    return total;
}

static void sparse(void)
{
    uint64_t *words = mmap(NULL, LARGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    size_t last = LARGE / sizeof *words - 1;
    struct doca_mmap *mmap;

    words[0] = 1, words[last / 3] = 2, words[last] = 3;
    mmap = map(words, LARGE);
    assert(resident_bytes(words) < LARGE / 8);
    ask(mmap, words + (last + 1) / 2);
    OK(doca_mmap_destroy(mmap));
    assert(resident_bytes(words) < LARGE / 8);
    assert(words[0] == 1 && words[last / 3] == 2 && words[last] == 3 && !words[last / 4]);
    assert(words[(last + 1) / 2 + 1] == 42);
}

static void on_term(int number)
{
    OK(doca_sync_event_destroy(event()));
    exit(number);
}

static void sleeps(void)
{
    signal(SIGTERM, on_term);
    printf("%d\n", getpid());
    fflush(stdout);
    for (;;)
        pause();
}

static void crash(void)
{
    map(malloc(64), 64);
    *(volatile int *)option = 0; /* the crash */
}

static void on_copied(struct doca_dma_task_memcpy *task, union doca_data done, union doca_data ctx)
{
    (void)ctx;
    doca_task_free(doca_dma_task_memcpy_as_task(task));
    *(int *)done.ptr = 1;
}

/* Offers its memory on stdout, and polls it until the other program has copied into it. */
static void offer(void)
{
    static volatile char text[16];
    const void *export;
    size_t size;

    OK(doca_mmap_export_pci(map(text, sizeof text), dev, &export, &size));
    fwrite(export, 1, size, stdout);
    fclose(stdout);
    while (!text[5])
        sched_yield();
    fprintf(stderr, "got %s\n", (char *)text);
}

static void copy(void)
{
    char export[4096], text[16] = "across";
    struct doca_mmap *local = map(text, sizeof text), *remote;
    struct doca_buf_inventory *inventory;
    struct doca_dma_task_memcpy *task;
    struct doca_buf *source, *target;
    struct pollfd ready = {.events = POLLIN};
    struct doca_dma *dma;
    struct doca_pe *pe;
    size_t size;
    void *address;
    int done = 0;

    size = read(0, export, sizeof export);
    OK(doca_mmap_create_from_export(NULL, export, size, dev, &remote));
    OK(doca_mmap_get_memrange(remote, &address, &size));
    OK(doca_buf_inventory_create(2, &inventory));
    OK(doca_buf_inventory_start(inventory));
    OK(doca_buf_inventory_buf_get_by_data(inventory, local, text, size, &source));
    OK(doca_buf_inventory_buf_get_by_addr(inventory, remote, address, size, &target));
    OK(doca_pe_create(&pe));
    OK(doca_dma_create(dev, &dma));
    OK(doca_dma_task_memcpy_set_conf(dma, on_copied, on_copied, 1));
    OK(doca_pe_connect_ctx(pe, doca_dma_as_ctx(dma)));
    OK(doca_ctx_start(doca_dma_as_ctx(dma)));
    OK(doca_dma_task_memcpy_alloc_init(dma, source, target, (union doca_data){.ptr = &done}, &task));
    OK(doca_pe_get_notification_handle(pe, &ready.fd));
    OK(doca_pe_request_notification(pe));
    OK(doca_task_submit(doca_dma_task_memcpy_as_task(task)));
    assert(poll(&ready, 1, -1) == 1 && doca_pe_progress(pe) && done);
}

static void flexio(void)
{
    static char buffer[100];
    struct ibv_device **devices = ibv_get_device_list(NULL);
    struct ibv_context *context = ibv_open_device(devices[0]);
    struct ibv_pd *pd = ibv_alloc_pd(context);
    struct ibv_mr *mr = ibv_reg_mr(pd, buffer, sizeof buffer, IBV_ACCESS_LOCAL_WRITE);
    struct flexio_app_select_attr wanted = {.app_name = "test_app", .ibv_ctx = context};
    flexio_msg_stream_attr_t stream_attr = {.data_bsize = 4096, .level = FLEXIO_MSG_DEV_INFO};
    struct flexio_msg_stream *stream;
    struct flexio_process *process;
    struct ibv_port_attr port;
    struct flexio_app *app;
    pthread_t printer;
    uint64_t result;

    assert(mr->addr == buffer && mr->length == 100 && mr->pd == pd && mr->context == context);
    OK(ibv_query_port(context, 1, &port));
    assert(port.state == IBV_PORT_ACTIVE);
    printf("%s\n", context->device->name);
    OK(flexio_version_set(FLEXIO_VER_LATEST));
    OK(flexio_app_get(&wanted, &app));
    OK(flexio_process_create(context, app, NULL, &process));
    OK(flexio_msg_stream_create(process, &stream_attr, stdout, &printer, &stream));
    OK(flexio_process_call(process, greet, &result, 5UL));
    printf("returned %" PRIu64 "\n", result);
    OK(ibv_close_device(context)); /* with all of that still open */
}

static void region(void)
{
    static _Alignas(64) uint64_t words[8] = {7};
    struct ibv_context *context = ibv_open_device(ibv_get_device_list(NULL)[0]);
    struct ibv_pd *pd = ibv_alloc_pd(context);
    struct ibv_mr *mr = ibv_reg_mr(pd, words, sizeof words, IBV_ACCESS_LOCAL_WRITE); /* the region */
    struct flexio_app_select_attr wanted = {.app_name = "test_app", .ibv_ctx = context};
    struct place place = {.lkey = mr->lkey, .address = (uint64_t)words};
    struct flexio_process *process;
    struct flexio_window *window;
    struct flexio_app *app;
    flexio_uintptr_t argument;
    uint64_t result = 0;

    OK(flexio_version_set(FLEXIO_VER_LATEST));
    OK(flexio_app_get(&wanted, &app));
    OK(flexio_process_create(context, app, NULL, &process));
    OK(flexio_window_create(process, pd, &window));
    place.window = flexio_window_get_id(window);
    OK(flexio_copy_from_host(process, &place, sizeof place, &argument));
    if (option)
        OK(ibv_dereg_mr(mr)); /* the early end */
    flexio_process_call(process, peek, &result, argument);
    printf("%" PRIu64 "\n", result);
}

int main(int argc, char **argv)
{
#define HOST(name) {#name, name}
    struct { const char *name; void (*run)(void); } hosts[] = {
        HOST(memory), HOST(neighbour), HOST(forks), HOST(arguments), HOST(overrun), HOST(order),
        HOST(stale), HOST(late), HOST(unmodelled), HOST(hang), HOST(sleeps), HOST(crash),
        HOST(offer), HOST(copy), HOST(flexio), HOST(divide), HOST(polls), HOST(rings),
        HOST(counts), HOST(overflow), HOST(no_result), HOST(inherits), HOST(sparse), HOST(adds),
        HOST(masks), HOST(region),
    };

    option = argc > 2 ? argv[2] : NULL;
    for (size_t index = 0; index < sizeof hosts / sizeof *hosts; index++)
        if (!strcmp(hosts[index].name, argv[1])) {
            if (hosts[index].run != flexio && hosts[index].run != region)
                start();
            hosts[index].run();
            return 0;
        }
    return 2;
}
