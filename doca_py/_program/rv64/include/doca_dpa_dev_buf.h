/* Mmaps, buffer arrays and copies of the DOCA DPA device library. */
#pragma once

#include <doca_dpa_dev.h>

typedef uint32_t doca_dpa_dev_mmap_t;
typedef uint64_t doca_dpa_dev_buf_t;
typedef uint64_t doca_dpa_dev_buf_arr_t;

doca_dpa_dev_uintptr_t doca_dpa_dev_mmap_get_external_ptr(doca_dpa_dev_mmap_t mmap, uint64_t address);
doca_dpa_dev_uintptr_t doca_dpa_dev_buf_get_external_ptr(doca_dpa_dev_buf_t buf);

void doca_dpa_dev_post_memcpy(doca_dpa_dev_async_ops_t ops, doca_dpa_dev_mmap_t to_mmap, uint64_t to,
                              doca_dpa_dev_mmap_t from_mmap, uint64_t from, size_t size, uint32_t flags);
void doca_dpa_dev_post_buf_memcpy(doca_dpa_dev_async_ops_t ops, doca_dpa_dev_buf_t to,
                                  doca_dpa_dev_buf_t from, uint32_t flags);

/* As on a card, these two handles are heap addresses, so the fake's memory checks cover them. */
struct doca_dpa_dev_buf {
    uintptr_t addr;
    uint64_t len;
    doca_dpa_dev_mmap_t mmap;
    unsigned char reserved[12];
};

struct doca_dpa_dev_buf_arr {
    _Alignas(64) struct doca_dpa_dev_buf *bufs;
    unsigned char reserved[20];
};

__forceinline doca_dpa_dev_buf_t doca_dpa_dev_buf_array_get_buf(doca_dpa_dev_buf_arr_t array, uint64_t index)
{
    return *(const uint64_t *)array + index * sizeof(struct doca_dpa_dev_buf);
}

#define __DOCA_PY_BUF_FIELD(type, field)                                            \
    __forceinline type doca_dpa_dev_buf_get_##field(doca_dpa_dev_buf_t buf)         \
    {                                                                               \
        const struct doca_dpa_dev_buf *record = (const void *)buf;                  \
        return record->field;                                                       \
    }                                                                               \
    __forceinline void doca_dpa_dev_buf_set_##field(doca_dpa_dev_buf_t buf, type value) \
    {                                                                               \
        struct doca_dpa_dev_buf *record = (void *)buf;                              \
        record->field = value;                                                      \
    }

__DOCA_PY_BUF_FIELD(uintptr_t, addr)
__DOCA_PY_BUF_FIELD(uint64_t, len)
__DOCA_PY_BUF_FIELD(doca_dpa_dev_mmap_t, mmap)
