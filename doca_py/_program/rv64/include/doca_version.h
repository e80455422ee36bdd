/* The release that the fake stands for. Its build number is always zero. */
#pragma once

#include <doca_compat.h>
#include <stddef.h>

#define __DOCA_PY_QUOTE(text) #text
#define __DOCA_PY_TEXT(macro) __DOCA_PY_QUOTE(macro)

#define DOCA_VERSION_MAJOR __DOCA_PY_MAJOR
#define DOCA_VERSION_MINOR __DOCA_PY_MINOR
#define DOCA_VERSION_PATCH 0
#define DOCA_VERSION_STRING __DOCA_PY_TEXT(__DOCA_PY_MAJOR) "." __DOCA_PY_TEXT(__DOCA_PY_MINOR) ".0000"
