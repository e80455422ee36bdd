/* Registers a shared mapping of the kind that its argument names, and has a kernel store to it.
 * A child that shares the mapping then prints what it sees there. */
#define _GNU_SOURCE
#include <assert.h>
#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <doca_dpa.h>

#define OK(call) assert((call) == 0)

extern struct doca_dpa_app *test_app;
extern doca_dpa_func_t answer;

static volatile uint64_t *map_shared(const char *kind, size_t page)
{
    int file;
    void *memory;

    if (!strcmp(kind, "anonymous"))
        return mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    file = strcmp(kind, "memfd") ? open(kind, O_RDWR | O_CREAT, 0600) : memfd_create(kind, 0);
    OK(ftruncate(file, page + 128));
    memory = mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_SHARED, file, page);
    if (strcmp(kind, "memfd"))
        close(file);
    return memory;
}

int main(int argc, char **argv)
{
    volatile uint64_t *words = map_shared(argv[argc - 1], getpagesize()) + 8;
    struct doca_devinfo **list;
    doca_dpa_dev_mmap_t handle;
    struct doca_mmap *mmap;
    struct doca_dev *dev;
    struct doca_dpa *dpa;
    uint32_t count;
    int done[2];

    OK(pipe(done));
    if (!fork()) {
        close(done[1]);
        OK(read(done[0], &count, 1));
        printf("%d\n", (int)words[1]);
        return 0;
    }
    OK(doca_devinfo_create_list(&list, &count));
    OK(doca_dev_open(list[0], &dev));
    OK(doca_dpa_create(dev, &dpa));
    OK(doca_dpa_set_app(dpa, test_app));
    OK(doca_dpa_start(dpa));
    OK(doca_mmap_create(&mmap));
    OK(doca_mmap_add_dev(mmap, dev));
    OK(doca_mmap_set_permissions(mmap, DOCA_ACCESS_FLAG_LOCAL_READ_WRITE | DOCA_ACCESS_FLAG_PCI_READ_WRITE));
    OK(doca_mmap_set_memrange(mmap, (void *)words, 64));
    OK(doca_mmap_start(mmap));
    OK(doca_mmap_dev_get_dpa_handle(mmap, dev, &handle));
    OK(doca_dpa_kernel_launch_update_set(dpa, NULL, 0, NULL, 0, 1, answer, handle, words));
    words[0] = 41;
    while (words[1] != 42)
        sched_yield();
    close(done[1]);
    wait(NULL);
    return 0;
}
