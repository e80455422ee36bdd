/* A failed assertion is a `trap` finding at its line. As in any C library, there is no guard. */
#undef assert
#ifdef NDEBUG
#define assert(condition) ((void)0)
#else
__attribute__((noreturn, nomerge)) void __doca_py_assert_failed(const char *condition);
#define assert(condition) ((condition) ? (void)0 : __doca_py_assert_failed(#condition))
#endif

#if __STDC_VERSION__ < 202311L
#define static_assert _Static_assert
#endif
