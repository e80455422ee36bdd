// FlexIO. A struct lists the members that we use, and the compiler lays it out.
#pragma package libflexio
#include <libflexio/flexio.h>

typedef int... flexio_status;
typedef int... flexio_msg_dev_level;
typedef int... flexio_uintptr_t;
typedef void flexio_func_t(void);
typedef ... flexio_func_arg_pack_fn_t;
typedef ... pthread_t;
typedef struct flexio_msg_stream_attr flexio_msg_stream_attr_t;

enum flexio_affinity_type { ... };
enum flexio_cmdq_state { ... };
enum flexio_hw_model_id { ... };
enum flexio_log_lvl { ... };
enum flexio_memtype { ... };
enum flexio_msg_dev_sync_mode { ... };
enum flexio_msg_transport { ... };

struct flexio_affinity { enum flexio_affinity_type type; uint32_t id; };
struct flexio_app_select_attr {
    const char *app_name; enum flexio_hw_model_id hw_model_id; struct ibv_context *ibv_ctx; };
struct flexio_cmdq_attr { int workers; int batch_size; enum flexio_cmdq_state state; };
struct flexio_event_handler_attr {
    flexio_func_t *host_stub_func; int continuable; uint64_t arg;
    flexio_uintptr_t thread_local_storage_daddr; struct flexio_affinity affinity;
    const char *name; };
struct flexio_heap_mem_info {
    uint64_t base_addr; size_t size; size_t requested; size_t allocated; };
// As `haddr`, a driver takes the host buffer itself.
struct flexio_mem { enum flexio_memtype mem_type; flexio_uintptr_t daddr; uintptr_t haddr; };
struct flexio_mkey_attr { struct ibv_pd *pd; flexio_uintptr_t daddr; size_t len; int access; };
struct flexio_msg_stream_attr {
    size_t data_bsize; enum flexio_msg_dev_sync_mode sync_mode; const char *stream_name;
    flexio_msg_dev_level level; struct flexio_affinity mgmt_affinity;
    enum flexio_msg_transport transport_mode; };
struct flexio_process_attr { struct ibv_pd *pd; int en_pcc; const char *name; };

// The library
enum flexio_log_lvl flexio_log_lvl_set(enum flexio_log_lvl lvl);
flexio_status flexio_version_set(uint64_t version);
enum flexio_hw_model_id flexio_hw_model_id_get(struct ibv_context *ibv_ctx);

// Apps
flexio_status flexio_app_get_list(
    LIST struct flexio_app ***app_list, LENGTH(app_list) MOST(65536) uint32_t *num_apps);
flexio_status flexio_app_list_free(RELEASED LISTED struct flexio_app **apps_list);
flexio_status flexio_app_get(
    ATTR struct flexio_app_select_attr *fattr, OUT struct flexio_app **app);
flexio_status flexio_func_get_register_info(
    struct flexio_app *app, KERNEL flexio_func_t *host_stub_func_addr, OUT uint32_t *pup,
    TEXT(257) char *dev_func_name, TEXT(257) char *dev_unpack_func_name,
    LENGTH(dev_func_name) size_t func_name_size, OUT size_t *argbuf_size,
    OUT flexio_func_arg_pack_fn_t **host_pack_func, OUT flexio_uintptr_t *dev_func_addr,
    OUT flexio_uintptr_t *dev_unpack_func_addr);
flexio_status flexio_app_get_elf(
    struct flexio_app *app, WRITABLE(bin_size) uint64_t *bin_buff, size_t bin_size);
const char *flexio_app_get_name(struct flexio_app *app);
size_t flexio_app_get_elf_size(struct flexio_app *app);

// The heap
flexio_status flexio_buf_dev_alloc(
    struct flexio_process *process, size_t buff_bsize, OUT flexio_uintptr_t *dest_daddr_p);
flexio_status flexio_buf_dev_free(struct flexio_process *process, flexio_uintptr_t daddr);
flexio_status flexio_host2dev_memcpy(
    struct flexio_process *process, BUFFER(buff_bsize) void *src_haddr, size_t buff_bsize,
    flexio_uintptr_t dest_daddr);
OPTIONAL flexio_status flexio_memcpy(
    struct flexio_process *process, ATTR struct flexio_mem *src, ATTR struct flexio_mem *dst,
    size_t buff_bsize);
flexio_status flexio_buf_dev_memset(
    struct flexio_process *process, int value, size_t buff_bsize, flexio_uintptr_t dest_daddr);
flexio_status flexio_copy_from_host(
    struct flexio_process *process, BUFFER(buff_bsize) void *src_haddr, size_t buff_bsize,
    OUT flexio_uintptr_t *dest_daddr_p);
flexio_status flexio_recoverable_buf_dev_alloc(
    struct flexio_process *process, size_t buff_bsize, uint32_t mkey,
    OUT flexio_uintptr_t *dest_daddr_p);
flexio_status flexio_process_mem_info_get(
    const struct flexio_process *process, OUT struct flexio_heap_mem_info *info);
flexio_status flexio_device_mkey_create(
    struct flexio_process *process, ATTR struct flexio_mkey_attr *fattr,
    NEW struct flexio_mkey **mkey);
flexio_status flexio_device_mkey_destroy(RELEASED struct flexio_mkey *mkey);
uint32_t flexio_mkey_get_id(struct flexio_mkey *mkey);

// Errors
flexio_status flexio_process_error_handler_set(
    struct flexio_process *process, KERNEL flexio_func_t *error_handler);
flexio_status flexio_coredump_create(struct flexio_process *process, const char *outfile);
flexio_status flexio_crash_data(struct flexio_process *process, const char *outfile);
int flexio_err_handler_fd(struct flexio_process *process);
int flexio_err_status_get(struct flexio_process *process);

// Processes
flexio_status flexio_process_call(
    struct flexio_process *process, KERNEL flexio_func_t *host_func, OUT uint64_t *func_ret, ...);
flexio_status flexio_process_create(
    struct ibv_context *ibv_ctx, struct flexio_app *app,
    ATTR const struct flexio_process_attr *process_attr, NEW struct flexio_process **process_ptr);
flexio_status flexio_process_destroy(RELEASED struct flexio_process *process);
struct ibv_pd *flexio_process_get_pd(struct flexio_process *process);
uint32_t flexio_process_get_dumem_id(struct flexio_process *process);
uint64_t flexio_process_udbg_token_get(struct flexio_process *process);

// Windows
flexio_status flexio_window_create(
    struct flexio_process *process, struct ibv_pd *pd, NEW struct flexio_window **window);
flexio_status flexio_window_destroy(RELEASED struct flexio_window *window);
uint32_t flexio_window_get_id(struct flexio_window *window);

// Event handlers
flexio_status flexio_event_handler_create(
    struct flexio_process *process, ATTR struct flexio_event_handler_attr *fattr,
    NEW struct flexio_event_handler **event_handler_ptr);
flexio_status flexio_event_handler_destroy(RELEASED struct flexio_event_handler *event_handler);
flexio_status flexio_event_handler_run(
    struct flexio_event_handler *event_handler, uint64_t user_arg);
uint32_t flexio_event_handler_get_activation_id(struct flexio_event_handler *event_handler);
struct flexio_thread *flexio_event_handler_get_thread(struct flexio_event_handler *event_handler);
uint32_t flexio_event_handler_get_id(struct flexio_event_handler *event_handler);

// Command queues
flexio_status flexio_cmdq_create(
    struct flexio_process *process, ATTR struct flexio_cmdq_attr *fattr,
    NEW struct flexio_cmdq **cmdq);
flexio_status flexio_cmdq_task_add(
    struct flexio_cmdq *cmdq, KERNEL flexio_func_t *host_func, uint64_t arg);
flexio_status flexio_cmdq_state_running(struct flexio_cmdq *cmdq);
int flexio_cmdq_is_empty(struct flexio_cmdq *cmdq);
flexio_status flexio_cmdq_destroy(RELEASED struct flexio_cmdq *cmdq);

// Message streams
flexio_status flexio_msg_stream_create(
    struct flexio_process *process, ATTR flexio_msg_stream_attr_t *stream_fattr, FILE *out,
    pthread_t *ppthread, NEW struct flexio_msg_stream **stream);
flexio_status flexio_msg_stream_destroy(RELEASED struct flexio_msg_stream *stream);
flexio_status flexio_msg_stream_flush(struct flexio_msg_stream *stream);
int flexio_msg_stream_get_id(struct flexio_msg_stream *stream);
flexio_status flexio_msg_stream_level_set(
    struct flexio_msg_stream *stream, flexio_msg_dev_level level);
