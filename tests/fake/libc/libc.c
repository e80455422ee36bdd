/* The C library as RPCs. The pointers keep the compiler from working out any result itself. */
#include <doca_dpa_dev.h>
#include <stdio.h>
#include <string.h>

typedef uint64_t function(uint64_t, ...);

#define FUNCTIONS(X) \
	X(memchr) X(memcmp) X(memcpy) X(memmove) X(memset) X(strcat) X(strchr) X(strcmp) X(strcpy) \
	X(strlen) X(strncat) X(strncmp) X(strncpy) X(strnlen) X(strrchr) X(strstr) X(snprintf) X(sprintf)
#define RPC(name) \
	__dpa_rpc__ uint64_t call_##name(uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e, \
					 uint64_t f) \
	{ \
		function *volatile call = (function *)name; \
		return call(a, b, c, d, e, f); \
	}

FUNCTIONS(RPC)

static int __attribute__((noinline)) forward(int how, char *to, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	int size = how == 0 ? vsnprintf(to, 64, format, arguments) :
		   how == 1 ? vsprintf(to, format, arguments) : vprintf(format, arguments);
	va_end(arguments);
	return size;
}

/* Enough values that some go on the stack. */
#define MANY "%d %d %d %d %d %d %d %d %s %ld\n", 1, 2, 3, 4, 5, 6, 7, -8, "nine", 1L << 40

__dpa_rpc__ uint64_t print_many(uint64_t to, int how)
{
	return how == 3 ? snprintf((char *)to, 64, MANY) :
	       how == 4 ? printf(MANY) : forward(how, (char *)to, MANY);
}

__dpa_rpc__ uint64_t log_format(uint64_t format, uint64_t a, uint64_t b)
{
	DOCA_DPA_DEV_LOG_INFO((const char *)format, a, b);
	return 0;
}

unsigned __int128 __ashlti3(unsigned __int128, int), __lshrti3(unsigned __int128, int);
__int128 __ashrti3(__int128, int), __multi3(__int128, __int128);

__dpa_rpc__ uint64_t wide(uint64_t address)
{
	unsigned __int128 *n = (unsigned __int128 *)address, a = n[0], b = n[1];

	n[2] = a / b;
	n[3] = (__int128)a / (__int128)b;
	n[4] = *(volatile unsigned __int128 *)n % b;
	n[5] = *(volatile __int128 *)n % (__int128)b;
	n[6] = __multi3(a, b);
	n[7] = __ashlti3(a, b & 127);
	n[8] = __lshrti3(a, b & 127);
	n[9] = __ashrti3(a, b & 127);
	return 0;
}
