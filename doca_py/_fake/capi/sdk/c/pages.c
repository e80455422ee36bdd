/* Moves pages between private memory and the file that the fake maps too, and reports crashes.
 *
 * A page also holds other data, such as a neighbour on the heap or this very stack. So the copy is
 * made on a stack of its own, and with the page read-only: another thread that stores to it
 * meanwhile waits in the handler of SIGSEGV, and then tries again. */
#include "internal.h"

#include <alloca.h>
#include <errno.h>
#include <execinfo.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#define MOST_FRAMES 32
#define THREAD_BLOCK_BYTES 4096

static const int CRASHES[] = {SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL};

static pthread_mutex_t moving = PTHREAD_MUTEX_INITIALIZER;
static atomic_uint moves; /* odd during one */
static __thread __attribute__((tls_model("initial-exec"))) unsigned int retried_after;
static struct sigaction programs_handler;

static struct {
    char *start;
    size_t size;
    int protection, file, freezes, error;
    ucontext_t caller, mover;
    _Alignas(16) char stack[1 << 16];
} job;

/* These are raw system calls, since a sanitizer would object to reading whole pages. */
static int to_file(void)
{
    for (char *next = job.start, *end = next + job.size; next < end;) {
        long count = syscall(SYS_pwrite64, (long)job.file, next, end - next, next);

        if (count <= 0)
            return -1;
        next += count;
    }
    return -(syscall(SYS_mmap, job.start, job.size, (long)job.protection,
                     (long)(MAP_SHARED | MAP_FIXED), (long)job.file, job.start) == -1);
}

static int to_private(void)
{
    long copy = syscall(SYS_mmap, NULL, job.size, (long)(PROT_READ | PROT_WRITE),
                        (long)(MAP_PRIVATE | MAP_ANONYMOUS), -1L, 0L);

    if (copy == -1)
        return -1;
    for (size_t index = 0; index < job.size / sizeof(uint64_t); index++)
        ((uint64_t *)copy)[index] = ((volatile uint64_t *)job.start)[index];
    mprotect((void *)copy, job.size, job.protection);
    return -(syscall(SYS_mremap, copy, job.size, job.size, (long)(MREMAP_MAYMOVE | MREMAP_FIXED),
                     job.start) == -1);
}

static void move(void)
{
    moves++;
    if ((job.freezes && mprotect(job.start, job.size, job.protection & ~PROT_WRITE)) ||
        (job.file < 0 ? to_private() : to_file())) {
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

/* The kernel itself stores to a thread's control block, so that cannot be made read-only. */
static int holds_own_thread_block(const char *start, size_t size)
{
    const char *self = (char *)pthread_self();

    return start < self + THREAD_BLOCK_BYTES && self - THREAD_BLOCK_BYTES < start + size;
}

int move_pages(char *start, size_t size, int protection, int file)
{
    int error;

    /* The main stack grows from its lowest page, which therefore must not be one that moves. */
    if (syscall(SYS_gettid) == getpid())
        *(volatile char *)alloca(getpagesize()) = 0;
    pthread_mutex_lock(&moving);
    catch_segv();
    job.start = start, job.size = size, job.protection = protection, job.file = file;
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
