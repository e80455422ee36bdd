// DOCA Comch: message queues between the CPU and the DPA.
#pragma package doca-comch
#pragma optional
#include <doca_comch_consumer.h>
#include <doca_comch_msgq.h>
#include <doca_comch_producer.h>

typedef int... doca_dpa_dev_comch_consumer_completion_t;
typedef int... doca_dpa_dev_comch_consumer_t;
typedef int... doca_dpa_dev_comch_producer_t;
typedef void (*doca_comch_consumer_task_post_recv_completion_cb_t)(
    struct doca_comch_consumer_task_post_recv *task, union doca_data task_user_data,
    union doca_data ctx_user_data);
typedef void (*doca_comch_producer_task_send_completion_cb_t)(
    struct doca_comch_producer_task_send *task, union doca_data task_user_data,
    union doca_data ctx_user_data);

// Capabilities
doca_error_t doca_comch_consumer_cap_get_max_buf_list_len(
    const struct doca_devinfo *devinfo, OUT uint32_t *max_buf_list_len);
doca_error_t doca_comch_consumer_cap_get_max_buf_size(
    const struct doca_devinfo *devinfo, OUT uint32_t *max_buf_size);
doca_error_t doca_comch_consumer_cap_get_max_consumers(
    const struct doca_devinfo *devinfo, OUT uint32_t *max_consumers);
doca_error_t doca_comch_consumer_cap_get_max_imm_data_len(
    const struct doca_devinfo *devinfo, OUT uint32_t *max_imm_data_len);
doca_error_t doca_comch_consumer_cap_get_max_num_tasks(
    const struct doca_devinfo *devinfo, OUT uint32_t *max_num_tasks);
doca_error_t doca_comch_consumer_cap_is_supported(const struct doca_devinfo *devinfo);
doca_error_t doca_comch_producer_cap_get_max_buf_list_len(
    const struct doca_devinfo *devinfo, OUT uint32_t *max_buf_list_len);
doca_error_t doca_comch_producer_cap_get_max_buf_size(
    const struct doca_devinfo *devinfo, OUT uint32_t *max_buf_size);
doca_error_t doca_comch_producer_cap_get_max_num_tasks(
    const struct doca_devinfo *devinfo, OUT uint32_t *max_num_tasks);
doca_error_t doca_comch_producer_cap_get_max_producers(
    const struct doca_devinfo *devinfo, OUT uint32_t *max_producers);
doca_error_t doca_comch_producer_cap_is_supported(const struct doca_devinfo *devinfo);

// Queues
doca_error_t doca_comch_msgq_consumer_create(
    struct doca_comch_msgq *msgq, NEW struct doca_comch_consumer **consumer);
doca_error_t doca_comch_msgq_create(struct doca_dev *dev, NEW struct doca_comch_msgq **msgq);
doca_error_t doca_comch_msgq_destroy(RELEASED struct doca_comch_msgq *msgq);
doca_error_t doca_comch_msgq_producer_create(
    struct doca_comch_msgq *msgq, NEW struct doca_comch_producer **producer);
doca_error_t doca_comch_msgq_set_dpa_consumer(struct doca_comch_msgq *msgq, struct doca_dpa *dpa);
doca_error_t doca_comch_msgq_set_dpa_producer(struct doca_comch_msgq *msgq, struct doca_dpa *dpa);
doca_error_t doca_comch_msgq_set_max_num_consumers(
    struct doca_comch_msgq *msgq, uint32_t max_num_consumers);
doca_error_t doca_comch_msgq_set_max_num_producers(
    struct doca_comch_msgq *msgq, uint32_t max_num_producers);
doca_error_t doca_comch_msgq_start(struct doca_comch_msgq *msgq);
doca_error_t doca_comch_msgq_stop(struct doca_comch_msgq *msgq);

// Consumer completions
doca_error_t doca_comch_consumer_completion_create(
    NEW struct doca_comch_consumer_completion **consumer_comp);
doca_error_t doca_comch_consumer_completion_destroy(
    RELEASED struct doca_comch_consumer_completion *consumer_comp);
doca_error_t doca_comch_consumer_completion_get_dpa_handle(
    struct doca_comch_consumer_completion *consumer_comp,
    OUT doca_dpa_dev_comch_consumer_completion_t *consumer_comp_handle);
doca_error_t doca_comch_consumer_completion_get_imm_data_len(
    const struct doca_comch_consumer_completion *consumer_comp, OUT uint32_t *imm_data_len);
doca_error_t doca_comch_consumer_completion_get_max_num_consumers(
    const struct doca_comch_consumer_completion *consumer_comp, OUT uint32_t *max_num_consumers);
doca_error_t doca_comch_consumer_completion_get_max_num_recv(
    const struct doca_comch_consumer_completion *consumer_comp, OUT uint32_t *max_num_recv);
doca_error_t doca_comch_consumer_completion_set_dpa_thread(
    struct doca_comch_consumer_completion *consumer_comp, struct doca_dpa_thread *dpa_thread);
doca_error_t doca_comch_consumer_completion_set_imm_data_len(
    struct doca_comch_consumer_completion *consumer_comp, uint32_t imm_data_len);
doca_error_t doca_comch_consumer_completion_set_max_num_consumers(
    struct doca_comch_consumer_completion *consumer_comp, uint32_t max_num_consumers);
doca_error_t doca_comch_consumer_completion_set_max_num_recv(
    struct doca_comch_consumer_completion *consumer_comp, uint32_t max_num_recv);
doca_error_t doca_comch_consumer_completion_start(
    struct doca_comch_consumer_completion *consumer_comp);
doca_error_t doca_comch_consumer_completion_stop(
    struct doca_comch_consumer_completion *consumer_comp);

// Consumers
ALIAS struct doca_ctx *doca_comch_consumer_as_ctx(struct doca_comch_consumer *consumer);
doca_error_t doca_comch_consumer_destroy(RELEASED struct doca_comch_consumer *consumer);
doca_error_t doca_comch_consumer_get_dpa_handle(
    struct doca_comch_consumer *consumer, OUT doca_dpa_dev_comch_consumer_t *dpa_consumer);
doca_error_t doca_comch_consumer_get_id(
    const struct doca_comch_consumer *consumer, OUT uint32_t *id);
doca_error_t doca_comch_consumer_get_imm_data_len(
    const struct doca_comch_consumer *consumer, OUT uint32_t *imm_data_len);
doca_error_t doca_comch_consumer_set_completion(
    struct doca_comch_consumer *consumer, struct doca_comch_consumer_completion *consumer_comp,
    uint32_t user_data);
doca_error_t doca_comch_consumer_set_dev_max_num_recv(
    struct doca_comch_consumer *consumer, uint32_t dev_num_recv);
doca_error_t doca_comch_consumer_set_imm_data_len(
    struct doca_comch_consumer *consumer, uint32_t imm_data_len);

// Receive tasks
doca_error_t doca_comch_consumer_task_post_recv_alloc_init(
    struct doca_comch_consumer *consumer, struct doca_buf *buf,
    NEW struct doca_comch_consumer_task_post_recv **task);
ALIAS struct doca_task *doca_comch_consumer_task_post_recv_as_task(
    struct doca_comch_consumer_task_post_recv *task);
struct doca_buf *doca_comch_consumer_task_post_recv_get_buf(
    const struct doca_comch_consumer_task_post_recv *task);
SIZED(doca_comch_consumer_task_post_recv_get_imm_data_len)
const uint8_t *doca_comch_consumer_task_post_recv_get_imm_data(
    const struct doca_comch_consumer_task_post_recv *task);
uint32_t doca_comch_consumer_task_post_recv_get_imm_data_len(
    const struct doca_comch_consumer_task_post_recv *task);
uint32_t doca_comch_consumer_task_post_recv_get_producer_id(
    const struct doca_comch_consumer_task_post_recv *task);
void doca_comch_consumer_task_post_recv_set_buf(
    struct doca_comch_consumer_task_post_recv *task, struct doca_buf *buf);
doca_error_t doca_comch_consumer_task_post_recv_set_conf(
    struct doca_comch_consumer *consumer,
    KEPT(consumer) doca_comch_consumer_task_post_recv_completion_cb_t task_completion_cb,
    KEPT(consumer) doca_comch_consumer_task_post_recv_completion_cb_t task_error_cb,
    uint32_t num_post_recv_tasks);

// Producers
ALIAS struct doca_ctx *doca_comch_producer_as_ctx(struct doca_comch_producer *producer);
doca_error_t doca_comch_producer_destroy(RELEASED struct doca_comch_producer *producer);
doca_error_t doca_comch_producer_dpa_completion_attach(
    struct doca_comch_producer *producer, struct doca_dpa_completion *dpa_comp);
doca_error_t doca_comch_producer_get_dpa_handle(
    struct doca_comch_producer *producer, OUT doca_dpa_dev_comch_producer_t *dpa_producer);
doca_error_t doca_comch_producer_get_id(
    const struct doca_comch_producer *producer, OUT uint32_t *id);
doca_error_t doca_comch_producer_set_dev_max_num_send(
    struct doca_comch_producer *producer, uint32_t dev_num_send);

// Send tasks. In 2.10 a task holds the address of its immediate data, and makes no copy.
doca_error_t doca_comch_producer_task_send_alloc_init(
    struct doca_comch_producer *producer, const struct doca_buf *buf,
    BLOB KEPT(task) uint8_t *imm_data, LENGTH(imm_data) uint32_t imm_data_len, uint32_t consumer_id,
    NEW struct doca_comch_producer_task_send **task);
ALIAS struct doca_task *doca_comch_producer_task_send_as_task(
    struct doca_comch_producer_task_send *task);
const struct doca_buf *doca_comch_producer_task_send_get_buf(
    const struct doca_comch_producer_task_send *task);
uint32_t doca_comch_producer_task_send_get_consumer_id(
    const struct doca_comch_producer_task_send *task);
SIZED(doca_comch_producer_task_send_get_imm_data_len)
uint8_t *doca_comch_producer_task_send_get_imm_data(
    const struct doca_comch_producer_task_send *task);
uint32_t doca_comch_producer_task_send_get_imm_data_len(
    const struct doca_comch_producer_task_send *task);
void doca_comch_producer_task_send_set_buf(
    struct doca_comch_producer_task_send *task, const struct doca_buf *buf);
doca_error_t doca_comch_producer_task_send_set_conf(
    struct doca_comch_producer *producer,
    KEPT(producer) doca_comch_producer_task_send_completion_cb_t task_completion_cb,
    KEPT(producer) doca_comch_producer_task_send_completion_cb_t task_error_cb,
    uint32_t num_send_tasks);
void doca_comch_producer_task_send_set_consumer_id(
    struct doca_comch_producer_task_send *task, const uint32_t consumer_id);
void doca_comch_producer_task_send_set_imm_data(
    struct doca_comch_producer_task_send *task, BLOB KEPT(task) uint8_t *imm_data,
    LENGTH(imm_data) uint32_t imm_data_len);
