/* Branch hints, which come with DOCA's host headers. */
#pragma once

#define doca_likely(condition) __builtin_expect((condition) != 0, 1)
#define doca_unlikely(condition) __builtin_expect((condition) != 0, 0)
