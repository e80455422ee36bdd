/* Included by habit. No allocator is known on the DPA: the host allocates its heap. */
#pragma once

#include <stddef.h>
