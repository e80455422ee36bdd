"""The C that each compiled function is built with, and the layout of what it shares with Python."""

import struct

STATE = struct.Struct("=32Q2Q3q2Q2q8Q8x")
"""As `struct state`."""
CHANGED = struct.Struct("=32Q2Q3q2Q")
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

/* As `platform.Loan`. */
struct loan { u64 start, size; u8 *data, *host, *stored, *before; u64 *lines; };

struct state;
struct function {
    int (*run)(struct state *, struct site *);
    struct site sites[];
};

struct state {
    u64 x[32], pc, from;
    s64 budget, quantum, deadline;
    u64 loans_used, last_store; /* a bit for each loan, and an address in one */
    s64 slice, horizon;
    u64 stack_base, stack_end, stack_offset;
    const struct span *spans; /* in order of address */
    u64 span_count;
    const struct loan *loans;
    u64 loan_count;
    const struct text { u64 start, count; struct function *at[]; } *text;
    u64 found; /* by look_up */
};

/* Huge if the address is below the site's span, or is not aligned. */
#define INDEX(site, address, shift) __builtin_rotateright64((address) - (site).start, shift)
#define ELEMENT(type, host) (*(type __attribute__((may_alias)) *)(host))

static u64 in_span(const struct state *state, struct site *site, u64 address, u64 size, int stores)
{
    u64 low = 0, high = state->span_count;
    while (low < high) {
        u64 middle = (low + high) / 2;
        const struct span *span = &state->spans[middle];
        if (address < span->start) {
            high = middle;
        } else if (address >= span->end) {
            low = middle + 1;
        } else if (size > span->end - address || (stores && !span->writable)) {
            return 0;
        } else {
            site->start = (span->start + size - 1) & -size;
            site->count = (span->end - site->start) >> __builtin_ctzll(size);
            site->offset = span->offset;
            return span->offset + address;
        }
    }
    return 0;
}

static __attribute__((noinline)) void copy_line(const struct loan *loan, u8 *to, u64 line)
{
    s64 at = line * 64 - loan->start % 4096;
    if (at >= 0 && at + 64 <= loan->size)
        __builtin_memcpy_inline(to + at, loan->host + at, 64);
    else
        for (s64 i = at < 0 ? 0 : at; i < at + 64 && i < (s64)loan->size; i++)
            to[i] = loan->host[i];
}

/* What `Window.read` and `Window.write` do, short of anything that may be worth a warning. */
static u64 in_loan(struct state *state, u64 address, u64 size, int stores, u64 pc)
{
    for (u64 index = 0; index < state->loan_count; index++) {
        const struct loan *loan = &state->loans[index];
        u64 at = address - loan->start, line = address % 4096 / 64;
        if (at >= loan->size || size > loan->size - at)
            continue;
        u64 *fetched = &loan->lines[line], *dirtied = &loan->lines[64 + line];
        state->loans_used |= 1ull << index;
        if ((stores && !loan->stored) || (*dirtied && !*fetched))
            return 0;
        if (!*fetched) {
            copy_line(loan, loan->data, line);
            *fetched = pc;
        } else if (!stores) {
            for (u64 i = at; i < at + size; i++)
                if (loan->data[i] != loan->host[i] && !(loan->stored && loan->stored[i]))
                    return 0;
        }
        if (stores) {
            if (!*dirtied) {
                copy_line(loan, loan->before, line);
                *dirtied = pc;
            }
            for (u64 i = at; i < at + size; i++)
                loan->stored[i] = 1;
            state->last_store = address;
        }
        return (u64)(loan->data + at);
    }
    return 0;
}

/* For an access that has missed its site's span. It finds the host's address, or 0. */
static __attribute__((noinline, preserve_most, unused)) void
look_up(struct state *state, struct site *site, u64 address, u64 size, int stores, u64 pc)
{
    if (address & (size - 1))
        state->found = 0;
    else if (address >> 63)
        state->found = in_loan(state, address, size, stores, pc);
    else
        state->found = in_span(state, site, address, size, stores);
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
