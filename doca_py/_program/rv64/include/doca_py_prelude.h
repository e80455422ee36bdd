/* What dpacc predefines. Every source includes this first. */
#pragma clang system_header

/* What a release lacks stands under `#if __DOCA_PY_SINCE(3, 1)`, and a whole header in a folder such
 * as since-3.1. The number follows the last release known to lack it. Error messages and the
 * linker take their lists from these two marks. The build defines the release's numbers. */
#define __DOCA_PY_SINCE(major, minor) \
    ((__DOCA_PY_MAJOR << 8 | __DOCA_PY_MINOR) >= ((major) << 8 | (minor)))

/* The tag reaches DWARF, and `used` keeps a static entry point and its calling convention. */
#ifndef __dpa_global__
#define __dpa_global__ __attribute__((used, btf_decl_tag("__dpa_global__")))
#endif
#ifndef __dpa_rpc__
#define __dpa_rpc__ __attribute__((used, btf_decl_tag("__dpa_rpc__")))
#endif
#define __DPA__ 1

/* Headers order the targets with >=. The numbers themselves are not published. */
#define __NV_DPA_CX7 1
#define __NV_DPA_BF3 2
#define __NV_DPA_CX8 3
#define __NV_DPA_CX9 4
#ifndef __NV_DPA
#define __NV_DPA __NV_DPA_BF3
#endif
