/* Carries calls from the libraries to tests/sdk/bridge.py, in whichever Python loaded them. */
#define _GNU_SOURCE
#include "rig.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Looked up at run time, so that these libraries link into any program, as the real ones do. */
#define PYTHON(result, name, ...) ((result (*)(__VA_ARGS__))python_symbol(#name))

struct call {
    const char *function;
    const uint64_t *words;
    uint64_t result;
    int error;
};

struct callback {
    rig_invoker *invoke;
    void *function;
    const uint64_t *words;
};

struct flexio_app *rig_apps;
int rig_instant;
static void (*bridge)(struct call *);

/* What the main thread and the serving thread ask of each other. NULL means "I have finished". */
static struct call *handed_over;
static struct callback *handed_back;
static __thread int is_serving;
static sem_t asked, answered;
static pid_t served_process;

__attribute__((constructor)) static void read_environment(void)
{
    rig_instant = getenv("TEST_SDK_INSTANT_RPC") != NULL;
}

void rig_abort(const char *subject, const char *problem)
{
    fprintf(stderr, "test SDK: %s %s\n", subject, problem);
    abort();
}

static void *python_symbol(const char *name)
{
    void *symbol = dlsym(RTLD_DEFAULT, name);

    if (!symbol)
        rig_abort(name, "is missing: these libraries work only inside Python");
    return symbol;
}

void rig_connect(void (*callback)(struct call *))
{
    bridge = callback;
}

static void start_bridge(void)
{
    int state = PYTHON(int, PyGILState_Ensure, void)();

    if (PYTHON(int, PyRun_SimpleString, const char *)(RIG_BOOTSTRAP))
        rig_abort("the bridge", "did not start");
    PYTHON(void, PyGILState_Release, int)(state);
}

static void serve_calls(void)
{
    for (;;) {
        while (sem_wait(&asked))
            ;
        if (!handed_over)
            return;
        bridge(handed_over);
        handed_back = NULL;
        sem_post(&answered);
    }
}

static void *serve(void *unused)
{
    sigset_t all;

    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    /* Keeps one Python thread state, which every call would otherwise make anew. */
    PYTHON(int, PyGILState_Ensure, void)();
    PYTHON(void *, PyEval_SaveThread, void)();
    is_serving = 1;
    serve_calls();
    return unused;
}

/* Python runs signal handlers on the main thread, which must not happen in the middle of a C
 * call. So the main thread really does block in C, while another does the work. */
static void hand_over(struct call *call)
{
    if (served_process != getpid()) {
        pthread_t thread;

        sem_init(&asked, 0, 0);
        sem_init(&answered, 0, 0);
        if (pthread_create(&thread, NULL, serve, NULL))
            rig_abort("the serving thread", "did not start");
        served_process = getpid();
    }
    for (handed_over = call;; handed_over = NULL) {
        sem_post(&asked);
        while (sem_wait(&answered))
            ;
        if (!handed_back)
            return;
        handed_back->invoke(handed_back->function, handed_back->words);
    }
}

void rig_call_back(rig_invoker *invoke, void *function, const uint64_t *words)
{
    struct callback callback = {invoke, function, words};

    if (!is_serving) {
        invoke(function, words);
        return;
    }
    handed_back = &callback;
    sem_post(&answered);
    serve_calls();
}

uint64_t rig_forward(const char *function, const uint64_t *words)
{
    struct call call = {.function = function, .words = words};

    if (!PYTHON(int, Py_IsInitialized, void)())
        rig_abort(function, "was called while Python was shutting down");
    if (PYTHON(int, PyGILState_Check, void)())
        rig_abort(function, "was called with the GIL held");
    if (!bridge)
        start_bridge();
    if (syscall(SYS_gettid) == getpid())
        hand_over(&call);
    else
        bridge(&call);
    errno = call.error;
    return call.result;
}

struct rig_kernel *rig_find_kernel(const struct flexio_app *wanted, void (*stub)(void))
{
    for (struct flexio_app *app = rig_apps; app; app = app->next)
        for (struct rig_kernel *kernel = app->kernels; kernel; kernel = kernel->next)
            if (kernel->stub == stub && (!wanted || app == wanted))
                return kernel;
    return NULL;
}

void rig_pack(void (*stub)(void), void *buffer, va_list arguments)
{
    struct rig_kernel *kernel = rig_find_kernel(NULL, stub);

    if (kernel)
        kernel->pack(buffer, arguments);
}
