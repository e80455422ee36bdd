/* The release whose calls the fake offers. */
#pragma once

#include <doca_compat.h>
#include <stddef.h>

#define DOCA_VERSION_MAJOR 3
#define DOCA_VERSION_MINOR 6
#define DOCA_VERSION_PATCH 0
#define DOCA_VERSION_STRING "3.6.0000"
