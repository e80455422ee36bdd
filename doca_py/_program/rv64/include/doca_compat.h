/* The stability marks of DOCA's headers. They mean nothing to the fake. */
#pragma once

#define DOCA_USED __attribute__((used))
#define DOCA_STABLE
#define DOCA_EXPERIMENTAL
#define DOCA_DEPRECATED
