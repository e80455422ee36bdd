/* C that dpacc, or some release of the device library, may refuse.
 * Each part is built alone, so that it fails no other probe. */
#include <dpaintrin.h>
#include <stdint.h>

#if defined(PROBE_ARGUMENT_WORDS)
struct probe_words {
	uint64_t words[PROBE_ARGUMENT_WORDS];
} __dpa_global__;

__dpa_rpc__ uint64_t probe_try(struct probe_words given)
{
	return given.words[0] + given.words[PROBE_ARGUMENT_WORDS - 1];
}

#elif defined(PROBE_MANY_ARGUMENTS)
__dpa_rpc__ uint64_t probe_try(uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e,
			       uint64_t f, uint64_t g, uint64_t h, uint64_t i, uint64_t j,
			       uint64_t k, uint64_t l)
{
	return a + b + c + d + e + f + g + h + i + j + k + l;
}

#elif defined(PROBE_FLOAT_ARGUMENT)
__dpa_rpc__ uint64_t probe_try(double number)
{
	(void)number;
	return 0;
}

#elif defined(PROBE_FLOAT_ARITHMETIC)
__dpa_rpc__ uint64_t probe_try(uint64_t number)
{
	return (uint64_t)((double)number * 1.5);
}

#elif defined(PROBE_THREAD_LOCAL)
static _Thread_local volatile uint64_t probe_kept;

__dpa_rpc__ uint64_t probe_try(uint64_t number)
{
	probe_kept = number;
	return probe_kept;
}

#elif defined(PROBE_VARIADIC)
__dpa_rpc__ uint64_t probe_try(uint64_t number, ...)
{
	return number;
}

#elif defined(PROBE_INLINE)
__dpa_rpc__ inline uint64_t probe_try(uint64_t number)
{
	return number;
}

#elif defined(PROBE_RESERVED_NAME)
uint64_t _dpacc_probe;

__dpa_rpc__ uint64_t probe_try(uint64_t number)
{
	return _dpacc_probe + number;
}

#elif defined(PROBE_TRACE)
#include <doca_dpa_dev.h>

__dpa_rpc__ uint64_t probe_try(uint64_t entries, uint64_t flush)
{
	for (uint64_t i = 0; i < entries; i++)
		doca_dpa_dev_trace(i, 2, 3, 4, 5);
	if (flush)
		doca_dpa_dev_trace_flush();
	return 0;
}

#elif defined(PROBE_ELEMENT_GETTERS)
#include <doca_dpa_dev.h>

/* Returns 1 once it has filled `out`, or 0 if there is no element yet. */
__dpa_rpc__ uint64_t probe_try(doca_dpa_dev_completion_t completion, uint64_t out)
{
	uint64_t *fields = (uint64_t *)out;
	doca_dpa_dev_completion_element_t element;

	if (!doca_dpa_dev_get_completion(completion, &element))
		return 0;
	fields[0] = doca_dpa_dev_completion_element_get_timestamp(element);
	fields[1] = doca_dpa_dev_completion_element_get_qpn(element);
	fields[2] = doca_dpa_dev_completion_element_get_swqe_opcode(element);
	fields[3] = doca_dpa_dev_completion_element_get_error_syndrome(element);
	fields[4] = doca_dpa_dev_completion_element_get_vendor_error_syndrome(element);
	fields[5] = doca_dpa_dev_completion_element_get_wqe_counter(element);
	__dpa_thread_memory_writeback();
	doca_dpa_dev_completion_ack(completion, 1);
	return 1;
}
#endif
