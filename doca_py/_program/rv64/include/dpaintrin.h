/* The DPA's intrinsics, as standard RISC-V instructions. */
#pragma once

/* dpacc defines this one. How it packs the two numbers is not published. */
#ifndef DPA_INTRIN_VERSION
#define DPA_INTRIN_VERSION(major, minor) ((major) << 16 | (minor))
#endif
#ifndef DPA_INTRIN_VERSION_USED
#define DPA_INTRIN_VERSION_USED DPA_INTRIN_VERSION(1, 3)
#endif

/* A fence names four kinds of access: device input and output, memory reads and writes.
 * A space and an operation each select some of those bits; the fence takes the ones they share. */
#define __DPA_HEAP 0x3
#define __DPA_MEMORY 0x3
#define __DPA_MMIO 0xc
#define __DPA_SYSTEM 0xf
#define __DPA_R 0xa
#define __DPA_W 0x5
#define __DPA_RW 0xf

#define __dpa_thread_fence(space, before, after)                                  \
    __extension__({                                                               \
        __asm__ __volatile__(".insn i MISC_MEM, 0, x0, x0, %0"                    \
                             :                                                    \
                             : "i"(((space) & (before)) << 4 | ((space) & (after))) \
                             : "memory");                                         \
    })

#define __dpa_compiler_barrier() __asm__ __volatile__("" ::: "memory")
#define __dpa_thread_memory_fence(before, after) __dpa_thread_fence(__DPA_MEMORY, before, after)
#define __dpa_thread_window_fence(before, after) __dpa_thread_fence(__DPA_MMIO, before, after)
#define __dpa_thread_outbox_fence __dpa_thread_window_fence
#define __dpa_thread_memory_writeback() __dpa_thread_memory_fence(__DPA_W, __DPA_W)
#define __dpa_thread_window_writeback() __dpa_thread_window_fence(__DPA_W, __DPA_W)
#define __dpa_thread_window_read_inv() __dpa_thread_window_fence(__DPA_R, __DPA_R)
#define __dpa_thread_system_fence() __dpa_thread_fence(__DPA_SYSTEM, __DPA_RW, __DPA_RW)

#define __DOCA_PY_COUNTER(name)                                   \
    __extension__({                                               \
        unsigned long __count;                                    \
        __asm__ __volatile__("csrr %0, " name : "=r"(__count));   \
        __count;                                                  \
    })

#define __dpa_thread_cycles() __DOCA_PY_COUNTER("cycle")
#define __dpa_thread_time() __DOCA_PY_COUNTER("time")
#define __dpa_thread_inst_ret() __DOCA_PY_COUNTER("instret")

/* Vendor instructions whose exact results are not published. They build as calls, which the
 * fake does not model. */
int __dpa_fxp_rcp(int value);
int __dpa_fxp_pow2(int value);
int __dpa_fxp_log2(unsigned int value);
void __dpa_data_ignore(const volatile void *address);
