/* What the parts of the stand-in library share. */
#pragma once

#define _GNU_SOURCE
#include <doca_argp.h>
#include <doca_log.h>
#include <doca_py/app.h>
#include <infiniband/mlx5dv.h>
#include <libflexio/flexio.h>

#pragma GCC visibility push(hidden)

/* The fake reads structs by these offsets, which the generated source supplies. */
extern const char sdk_key[];
extern const uint64_t struct_offsets[];
extern const size_t struct_offsets_size;

extern struct doca_py_app *registered_apps;

/* End the program with a message. */
void give_up(const char *problem) __attribute__((noreturn));

/* Say why a call that the library handles by itself fails. Returns `error`. */
doca_error_t explain(doca_error_t error, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Whether an argument is NULL. If it is, this says so. */
#define IS_NULL(argument) (!(argument) && explain(DOCA_ERROR_INVALID_VALUE, "%s: %s is NULL", __func__, #argument))

/* Have the fake carry out a call that was made from `site`. Each argument is one word. */
uint64_t forward(const char *function, const void *site, const uint64_t *words, size_t count);

/* The kernel with this host stub, or NULL. */
const struct doca_py_kernel *find_kernel(void (*stub)(void));

/* In `access`, beside the protection: the pages are anonymous or, to unshare them, lie in the file at
 * their own address. Those that were never written then need no copy. */
#define SPARSE 0x100

/* Replace whole pages, keeping their content: with those of `file`, or with private ones again.
 * Each returns an errno value. */
int share_pages(char *start, size_t size, int access, int file);
int unshare_pages(char *start, size_t size, int access, int file);

/* Catch crashes, and the stores of other threads to pages that are being moved. */
void watch_signals(void);

/* Give this thread a stack for signals, so that an overflow of its own stack can be reported. */
void add_signal_stack(void);

#pragma GCC visibility pop
