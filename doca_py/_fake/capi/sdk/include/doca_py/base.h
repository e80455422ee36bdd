/* What every header of doca_py's stand-in SDK needs. */
#ifndef DOCA_PY_BASE_H
#define DOCA_PY_BASE_H

#include <inttypes.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef __cplusplus
#define DOCA_PY_BEGIN extern "C" {
#define DOCA_PY_END }
#else
#define DOCA_PY_BEGIN
#define DOCA_PY_END
#endif

#endif
