/* Error reporting of the FlexIO device library. */
#pragma once

#include <libflexio-dev/flexio_dev.h>

enum flexio_dev_errors { FLEXIO_DEV_ERROR_ILLEGAL_ERR = 0x42 };

void flexio_dev_error(uint8_t code);
uint64_t flexio_dev_get_errno(struct flexio_dev_thread_ctx *thread);
uint64_t flexio_dev_get_and_rst_errno(struct flexio_dev_thread_ctx *thread);
void flexio_dev_rst_errno(struct flexio_dev_thread_ctx *thread);
