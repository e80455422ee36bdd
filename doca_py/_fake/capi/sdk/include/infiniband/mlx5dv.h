/* rdma-core's own header where it is installed. Otherwise its steering, and what a host needs to
 * fill in rings. A line that starts with @ is filled in from the package's declarations. */
#pragma GCC system_header
#if !defined(DOCA_PY_OWN_HEADERS) && __has_include_next(<infiniband/mlx5dv.h>)
#include_next <infiniband/mlx5dv.h>
#elif !defined(DOCA_PY_MLX5DV_H)
#define DOCA_PY_MLX5DV_H

#include <endian.h>
#include <infiniband/verbs.h>
#include <linux/types.h>

DOCA_PY_BEGIN

@types

struct mlx5_cqe64 {
    uint8_t reserved[63];
    uint8_t op_own;
};

struct mlx5_wqe_data_seg {
    __be32 byte_count, lkey;
    __be64 addr;
};

static inline void mlx5dv_set_cqe_owner(struct mlx5_cqe64 *cqe, uint8_t val)
{
    cqe->op_own ^= (cqe->op_own ^ val) & 1;
}

static inline void mlx5dv_set_data_seg(struct mlx5_wqe_data_seg *seg, uint32_t length,
                                       uint32_t lkey, uintptr_t address)
{
    seg->addr = __builtin_bswap64(address);
    seg->lkey = __builtin_bswap32(lkey);
    seg->byte_count = __builtin_bswap32(length);
}

/* A layout is a struct with one byte for each bit. Bit 0 is the highest of the first byte. */
static inline void doca_py_set_bits(void *data, size_t first, size_t count, uint64_t value)
{
    for (size_t bit = first + count; bit-- > first; value >>= 1) {
        uint8_t *byte = (uint8_t *)data + bit / 8, mask = 0x80 >> bit % 8;

        *byte = value & 1 ? *byte | mask : *byte & ~mask;
    }
}

#define DEVX_SET(layout, data, field, value) \
    doca_py_set_bits(data, offsetof(struct mlx5_ifc_##layout##_bits, field), \
                     sizeof(((struct mlx5_ifc_##layout##_bits *)0)->field), value)

@functions

DOCA_PY_END

#endif
