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

/* Have the fake carry out a call that was made from `site`. Each argument is one word. */
uint64_t forward(const char *function, const void *site, const uint64_t *words, size_t count);

/* The kernel with this host stub, or NULL. */
const struct doca_py_kernel *find_kernel(void (*stub)(void));

/* Replace whole pages, keeping their content: with those of `file`, or with private ones if it
 * is negative. Returns an errno value. */
int move_pages(char *start, size_t size, int protection, int file);

/* Catch crashes, and the stores of other threads to pages that are being moved. */
void watch_signals(void);

#pragma GCC visibility pop
