/* Moves pages between private memory and the file that the fake maps too, and reports crashes.
 *
 * A page also holds other data, such as a neighbour on the heap or this very stack. So the copy is
 * made on a stack of its own, and with the page read-only: another thread that stores to it
 * meanwhile waits in the handler of SIGSEGV, and then tries again. */
#include "internal.h"

#include <alloca.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#define MOST_FRAMES 32
#define THREAD_BLOCK_BYTES 4096
#define SIGNAL_STACK_BYTES (1 << 20) /* the program's own handler of SIGSEGV runs there too */
#define PAGEMAP_BATCH 512
#define PRESENT_OR_SWAPPED (3ULL << 62)

static const int CRASHES[] = {SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL};

static pthread_mutex_t moving = PTHREAD_MUTEX_INITIALIZER;
static atomic_uint moves; /* odd during one */
static __thread __attribute__((tls_model("initial-exec"))) unsigned int retried_after;
static struct sigaction programs_handler;
static pthread_key_t signal_stack;

static struct {
    char *start;
    size_t size;
    int protection, file, is_sharing, freezes, error;
    int holes; /* a file that tells which pages were never written, or -1 */
    ucontext_t caller, mover;
    _Alignas(16) char stack[1 << 16];
} job;

/* These are raw system calls, since a sanitizer would object to reading whole pages. */
static int write_to_file(char *next, char *end)
{
    while (next < end) {
        long count = syscall(SYS_pwrite64, (long)job.file, next, end - next, next);

        if (count <= 0)
            return -1;
        next += count;
    }
    return 0;
}

/* A page that was never touched stays a hole, so that a large calloc takes no memory. */
static int to_file(void)
{
    size_t page = getpagesize(), count = job.size / page, first = (size_t)job.start / page;
    uint64_t entries[PAGEMAP_BATCH];
    char *unwritten = job.start;

    for (size_t index = 0; job.holes >= 0 && index < count; index++) {
        char *at = job.start + index * page;

        if (index % PAGEMAP_BATCH == 0 &&
            syscall(SYS_pread64, (long)job.holes, entries, sizeof entries,
                    (first + index) * sizeof *entries) != sizeof entries)
            break;
        if (!(entries[index % PAGEMAP_BATCH] & PRESENT_OR_SWAPPED)) {
            if (write_to_file(unwritten, at))
                return -1;
            unwritten = at + page;
        }
    }
    if (write_to_file(unwritten, job.start + job.size))
        return -1;
    return -(syscall(SYS_mmap, job.start, job.size, (long)job.protection,
                     (long)(MAP_SHARED | MAP_FIXED), (long)job.file, job.start) == -1);
}

/* Where the next data or hole starts, up to the end of the job. Without an answer, all is data. */
static size_t seek(size_t from, int what)
{
    long found = job.holes < 0 ? -1 : syscall(SYS_lseek, (long)job.holes, job.start + from, (long)what);
    size_t at = found - (long)job.start;

    if (found < 0)
        return what == SEEK_DATA ? from : job.size;
    return at < job.size ? at : job.size;
}

static int to_private(void)
{
    long copy = syscall(SYS_mmap, NULL, job.size, (long)(PROT_READ | PROT_WRITE),
                        (long)(MAP_PRIVATE | MAP_ANONYMOUS), -1L, 0L);

    if (copy == -1)
        return -1;
    /* Even a load from a hole would fill it. */
    for (size_t at = 0; (at = seek(at, SEEK_DATA)) < job.size;)
        for (size_t end = seek(at, SEEK_HOLE); at < end; at += sizeof(uint64_t))
            *(uint64_t *)(copy + at) = *(volatile uint64_t *)(job.start + at);
    mprotect((void *)copy, job.size, job.protection);
    return -(syscall(SYS_mremap, copy, job.size, job.size, (long)(MREMAP_MAYMOVE | MREMAP_FIXED),
                     job.start) == -1);
}

static void move(void)
{
    moves++;
    if ((job.freezes && mprotect(job.start, job.size, job.protection & ~PROT_WRITE)) ||
        (job.is_sharing ? to_file() : to_private())) {
        job.error = errno;
        mprotect(job.start, job.size, job.protection);
    }
    moves++;
}

/* The fake takes each address for a return address, which lies just past its instruction.
 * The one after the signal's `trampoline` is the instruction itself. */
static void report_crash(int number, const void *trampoline)
{
    void *frames[MOST_FRAMES];
    uint64_t words[1 + MOST_FRAMES] = {number};
    int count;

    signal(number, SIG_DFL);
    count = backtrace(frames, MOST_FRAMES);
    for (int index = 0; index < count; index++)
        words[1 + index] = (uint64_t)frames[index] + (index && frames[index - 1] == trampoline);
    forward("crash", NULL, words, 1 + count);
    raise(number);
}

static void on_crash(int number)
{
    report_crash(number, __builtin_return_address(0));
}

static void on_segv(int number, siginfo_t *info, void *context)
{
    unsigned int seen;

    while ((seen = moves) % 2)
        sched_yield();
    if (info->si_code == SEGV_ACCERR && seen != retried_after)
        retried_after = seen;
    else if (programs_handler.sa_handler == SIG_DFL || programs_handler.sa_handler == SIG_IGN)
        report_crash(number, __builtin_return_address(0));
    else if (programs_handler.sa_flags & SA_RESETHAND)
        sigaction(number, &programs_handler, NULL); /* and the access faults again */
    else if (programs_handler.sa_flags & SA_SIGINFO)
        programs_handler.sa_sigaction(number, info, context);
    else
        programs_handler.sa_handler(number);
}

static void catch_segv(void)
{
    struct sigaction ours = {.sa_sigaction = on_segv}, before;

    ours.sa_flags = SA_SIGINFO | SA_NODEFER | SA_ONSTACK;
    sigaction(SIGSEGV, NULL, &before);
    if (before.sa_sigaction != on_segv) {
        programs_handler = before;
        sigaction(SIGSEGV, &ours, NULL);
    }
}

void watch_signals(void)
{
    struct sigaction before;
    void *frame;

    backtrace(&frame, 1); /* loads the unwinder, which a signal handler must not do */
    catch_segv();
    for (size_t index = 0; index < sizeof CRASHES / sizeof *CRASHES; index++)
        if (!sigaction(CRASHES[index], NULL, &before) && before.sa_handler == SIG_DFL)
            signal(CRASHES[index], on_crash);
}

static void remove_signal_stack(void *memory)
{
    if (!sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL))
        munmap(memory, SIGNAL_STACK_BYTES);
}

void add_signal_stack(void)
{
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK;
    stack_t stack;

    if (sigaltstack(NULL, &stack) || !(stack.ss_flags & SS_DISABLE))
        return;
    stack = (stack_t){.ss_size = SIGNAL_STACK_BYTES};
    stack.ss_sp = mmap(NULL, stack.ss_size, PROT_READ | PROT_WRITE, flags, -1, 0);
    if (stack.ss_sp != MAP_FAILED && !sigaltstack(&stack, NULL))
        pthread_setspecific(signal_stack, stack.ss_sp);
}

static void __attribute__((constructor)) set_up(void)
{
    pthread_key_create(&signal_stack, remove_signal_stack);
    add_signal_stack();
}

/* The kernel itself stores to a thread's control block, so that cannot be made read-only. */
static int holds_own_thread_block(const char *start, size_t size)
{
    const char *self = (char *)pthread_self();

    return start < self + THREAD_BLOCK_BYTES && self - THREAD_BLOCK_BYTES < start + size;
}

static int move_pages(char *start, size_t size, int protection, int file, int is_sharing, int holes)
{
    int error;

    /* The main stack grows from its lowest page, which therefore must not be one that moves. */
    if (syscall(SYS_gettid) == getpid())
        *(volatile char *)alloca(getpagesize()) = 0;
    pthread_mutex_lock(&moving);
    catch_segv();
    job.start = start, job.size = size, job.protection = protection, job.file = file;
    job.is_sharing = is_sharing, job.holes = holes;
    job.freezes = !holds_own_thread_block(start, size);
    job.error = 0;
    getcontext(&job.mover);
    job.mover.uc_stack = (stack_t){.ss_sp = job.stack, .ss_size = sizeof job.stack};
    job.mover.uc_link = &job.caller;
    sigfillset(&job.mover.uc_sigmask);
    makecontext(&job.mover, move, 0);
    swapcontext(&job.caller, &job.mover);
    error = job.error;
    pthread_mutex_unlock(&moving);
    return error;
}

int share_pages(char *start, size_t size, int access, int file)
{
    int pagemap = -1, error;

    /* What is not copied must be a hole. A range that was freed while registered has left data. */
    if (access & SPARSE &&
        !fallocate(file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)start, size))
        pagemap = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
    error = move_pages(start, size, access & ~SPARSE, file, 1, pagemap);
    if (pagemap >= 0)
        close(pagemap);
    return error;
}

int unshare_pages(char *start, size_t size, int access, int file)
{
    return move_pages(start, size, access & ~SPARSE, file, 0, access & SPARSE ? file : -1);
}
