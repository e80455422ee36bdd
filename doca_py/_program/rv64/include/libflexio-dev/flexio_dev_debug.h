/* Output to NVIDIA's own simulator. Declared so that kernels build; the fake does not model it. */
#pragma once

#include <dpaintrin.h>
#include <libflexio-dev/flexio_dev.h>

void print_sim_putc(int character);
void print_sim_str(const char *text, int size);
void print_sim_int(int value, int width);
void print_sim_hex(uint64_t value, int width);
void sim_trace(const char *text, uint64_t value, const char *function, int line);

#define SIM_TRACE(text, value) sim_trace(text, (uint64_t)(value), __func__, __LINE__)
#define SIM_TRACEVAL(value) SIM_TRACE(#value, value)
