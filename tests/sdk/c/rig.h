/* What the test SDK's libraries share. It lives in libsdk_rig.so. */
#ifndef SDK_RIG_H
#define SDK_RIG_H

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#define RIG_MAX_ARGUMENT_BYTES 4096

/* tests/sdk/apps.py mirrors the next two structs. */
struct rig_kernel {
    struct rig_kernel *next;
    struct flexio_app *app;
    const char *name;
    const char *unpack_name;
    void (*stub)(void);
    size_t argument_bytes;
    void (*pack)(void *buffer, va_list arguments);
};

struct flexio_app {
    struct flexio_app *next;
    const char *name;
    const void *elf;
    size_t elf_size;
    const void *manifest;
    size_t manifest_size;
    int model;
    struct rig_kernel *kernels;
};

extern struct flexio_app *rig_apps;

/* Set for benchmarks: RPCs pack their arguments and return 0 without leaving C. */
extern int rig_instant;

/* Carry out a call in Python. Each argument is one word. Sets errno. */
uint64_t rig_forward(const char *function, const uint64_t *words);

/* Calls a callback of one type, with one word for each argument. */
typedef void rig_invoker(void *function, const uint64_t *words);

/* Run a callback on the thread that entered the library. It may enter the library again. */
void rig_call_back(rig_invoker *invoke, void *function, const uint64_t *words);

/* The kernel with this host stub, in one app or (given NULL) in any. */
struct rig_kernel *rig_find_kernel(const struct flexio_app *app, void (*stub)(void));

/* Pack variadic arguments as the kernel's generated code does. An unknown stub packs nothing. */
void rig_pack(void (*stub)(void), void *buffer, va_list arguments);

__attribute__((noreturn)) void rig_abort(const char *subject, const char *problem);

#endif
