"""The C that each compiled function is built with, and the layout of what it shares with Python."""

import struct

STATE = struct.Struct("=32Q2Q5q6Q")
"""As `struct state`."""
CHANGED = struct.Struct("=32Q2Q3q")
"""The part of it that a run changes."""
SITE_WORDS = 3
SPAN_WORDS = 4

# Why a run ended.
LEFT = 0  # for an address that has no compiled code
PAUSED = 1  # the budget is spent
REFUSED = 2  # the next instruction is Python's to run
MISSED = 3  # the same, because it uses memory that is in no span

SOURCE = (
    f"enum {{ LEFT = {LEFT}, PAUSED = {PAUSED}, REFUSED = {REFUSED}, MISSED = {MISSED} }};"
    + r"""
typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;
typedef unsigned __int128 u128;
typedef signed char s8;
typedef short s16;
typedef int s32;
typedef long long s64;

#define RARELY(test) __builtin_expect(!!(test), 0)
#define EXPORTED __attribute__((visibility("default")))

/* Device memory that may be used directly, and what makes its addresses the host's. */
struct span { u64 start, end, offset, writable; };
/* The span that one load or store used last, as `count` aligned elements. */
struct site { u64 start, count, offset; };

struct state;
struct function {
    int (*run)(struct state *, struct site *);
    struct site sites[];
};

struct state {
    u64 x[32], pc, from;
    s64 budget, quantum, deadline;
    s64 slice, horizon;
    u64 stack_base, stack_end, stack_offset;
    const struct span *spans; /* in order of address */
    u64 span_count;
    const struct text { u64 start, count; struct function *at[]; } *text;
};

/* Huge if the address is below the site's span, or is not aligned. */
#define INDEX(site, address, shift) __builtin_rotateright64((address) - (site).start, shift)
#define ELEMENT(type, host) (*(type __attribute__((may_alias)) *)(host))

static __attribute__((cold, noinline, preserve_most, unused)) void
look_up(const struct state *state, struct site *site, u64 address, u64 size, u64 is_store)
{
    u64 low = 0, high = state->span_count;
    while (low < high) {
        u64 middle = (low + high) / 2;
        const struct span *span = &state->spans[middle];
        if (address < span->start) {
            high = middle;
        } else if (address >= span->end) {
            low = middle + 1;
        } else {
            u64 start = (span->start + size - 1) & -size;
            if (start <= span->end && (span->writable || !is_store)) {
                site->start = start;
                site->count = (span->end - start) >> __builtin_ctzll(size);
                site->offset = span->offset;
            }
            return;
        }
    }
}

static inline int is_good_stack_pointer(const struct state *state, u64 pointer)
{
    return !(pointer & 7) && state->stack_base <= pointer && pointer <= state->stack_end;
}

static inline u64 or_combine(u64 a)
{
    const u64 low = 0x7f7f7f7f7f7f7f7f;
    return (((((a & low) + low) | a) & ~low) >> 7) * 255;
}

/* Calls and returns pass through here, so a kernel's recursion uses none of the host's stack. */
EXPORTED int run(struct state *state)
{
    const struct text *text = state->text;
    if (!is_good_stack_pointer(state, state->x[2]))
        return REFUSED;
    for (;;) {
        u64 index = INDEX(*text, state->pc, 2);
        struct function *function = index < text->count ? text->at[index] : 0;
        if (!function)
            return LEFT;
        int why = function->run(state, function->sites);
        if (why == PAUSED && state->deadline - state->budget < state->horizon) {
            state->deadline += state->slice - state->budget;
            state->budget = state->slice;
        } else if (why != LEFT) {
            return why;
        }
    }
}
"""
)
