/* A failed assertion is a `trap` finding at its line. As in any C library, there is no guard. */
#undef assert
#ifdef NDEBUG
#define assert(condition) ((void)0)
#else
#define assert(condition) ((condition) ? (void)0 : __builtin_trap())
#endif

#if __STDC_VERSION__ < 202311L
#define static_assert _Static_assert
#endif
