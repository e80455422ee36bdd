/* doca_log. A backend prints the levels from its upper limit, the most severe, to its lower one. */
#include "internal.h"

#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { LOWER, UPPER };

struct doca_log_backend {
    struct doca_log_backend *next;
    FILE *file; /* NULL for an SDK backend: the fake always says why a call fails */
    uint32_t limit[2];
    bool is_strict[2];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct doca_log_backend *backends;
static uint32_t global_limit[] = {DOCA_LOG_LEVEL_INFO, DOCA_LOG_LEVEL_CRIT};
static uint32_t sdk_limit = DOCA_LOG_LEVEL_INFO;

/* If it is not, this says so. */
static bool is_level(uint32_t level)
{
    if (level % 10 == 0 && level >= DOCA_LOG_LEVEL_DISABLE && level <= DOCA_LOG_LEVEL_TRACE)
        return true;
    explain(DOCA_ERROR_INVALID_VALUE, "%d is not a log level: those are 10, 20 and so on to 70", level);
    return false;
}

static doca_error_t create(bool is_valid, FILE *file, struct doca_log_backend **backend)
{
    if (!is_valid || !backend)
        return explain(DOCA_ERROR_INVALID_VALUE, "a log backend needs an open file, and a place for its pointer");
    if (!(*backend = malloc(sizeof **backend)))
        return DOCA_ERROR_NO_MEMORY;
    pthread_mutex_lock(&lock);
    **backend = (struct doca_log_backend){backends, file, {global_limit[LOWER], global_limit[UPPER]}};
    backends = *backend;
    pthread_mutex_unlock(&lock);
    return DOCA_SUCCESS;
}

static doca_error_t set_limit(struct doca_log_backend *backend, int which, uint32_t level)
{
    if (!backend)
        return explain(DOCA_ERROR_INVALID_VALUE, "the log backend is NULL");
    if (!is_level(level))
        return DOCA_ERROR_INVALID_VALUE;
    if (!backend->is_strict[which])
        backend->limit[which] = level;
    return DOCA_SUCCESS;
}

static doca_error_t set_strict(struct doca_log_backend *backend, int which)
{
    if (!backend)
        return explain(DOCA_ERROR_INVALID_VALUE, "the log backend is NULL");
    backend->is_strict[which] = true;
    return DOCA_SUCCESS;
}

static doca_error_t set_global_limit(int which, uint32_t level)
{
    if (!is_level(level))
        return DOCA_ERROR_INVALID_VALUE;
    pthread_mutex_lock(&lock);
    global_limit[which] = level;
    for (struct doca_log_backend *backend = backends; backend; backend = backend->next)
        set_limit(backend, which, level);
    pthread_mutex_unlock(&lock);
    return DOCA_SUCCESS;
}

doca_error_t doca_log_backend_create_standard(void)
{
    struct doca_log_backend *out, *err;

    if (create(true, stdout, &out) || create(true, stderr, &err))
        return DOCA_ERROR_NO_MEMORY;
    set_limit(out, UPPER, DOCA_LOG_LEVEL_INFO);
    set_strict(out, UPPER);
    set_limit(err, LOWER, DOCA_LOG_LEVEL_WARNING);
    return set_strict(err, LOWER);
}

doca_error_t doca_log_backend_create_with_file(FILE *fptr, struct doca_log_backend **backend)
{
    return create(fptr, fptr, backend);
}

doca_error_t doca_log_backend_create_with_fd(int fd, struct doca_log_backend **backend)
{
    return doca_log_backend_create_with_file(fdopen(fd, "w"), backend);
}

doca_error_t doca_log_backend_create_with_file_sdk(FILE *fptr, struct doca_log_backend **backend)
{
    return create(fptr, NULL, backend);
}

doca_error_t doca_log_backend_create_with_fd_sdk(int fd, struct doca_log_backend **backend)
{
    return create(fd >= 0, NULL, backend);
}

doca_error_t doca_log_backend_set_sdk_level(struct doca_log_backend *backend, uint32_t level)
{
    return !IS_NULL(backend) && is_level(level) ? DOCA_SUCCESS : DOCA_ERROR_INVALID_VALUE;
}

doca_error_t doca_log_backend_set_level_lower_limit(struct doca_log_backend *backend, uint32_t level)
{
    return set_limit(backend, LOWER, level);
}

doca_error_t doca_log_backend_set_level_upper_limit(struct doca_log_backend *backend, uint32_t level)
{
    return set_limit(backend, UPPER, level);
}

doca_error_t doca_log_backend_set_level_lower_limit_strict(struct doca_log_backend *backend)
{
    return set_strict(backend, LOWER);
}

doca_error_t doca_log_backend_set_level_upper_limit_strict(struct doca_log_backend *backend)
{
    return set_strict(backend, UPPER);
}

doca_error_t doca_log_level_set_global_lower_limit(uint32_t level)
{
    return set_global_limit(LOWER, level);
}

doca_error_t doca_log_level_set_global_upper_limit(uint32_t level)
{
    return set_global_limit(UPPER, level);
}

doca_error_t doca_log_level_set_global_sdk_limit(uint32_t level)
{
    if (!is_level(level))
        return DOCA_ERROR_INVALID_VALUE;
    sdk_limit = level;
    return DOCA_SUCCESS;
}

uint32_t doca_log_level_get_global_lower_limit(void)
{
    return global_limit[LOWER];
}

uint32_t doca_log_level_get_global_upper_limit(void)
{
    return global_limit[UPPER];
}

uint32_t doca_log_level_get_global_sdk_limit(void)
{
    return sdk_limit;
}

doca_error_t doca_log_register_source(const char *source_name, int *source)
{
    if (IS_NULL(source_name) || IS_NULL(source))
        return DOCA_ERROR_INVALID_VALUE;
    *source = 0;
    return DOCA_SUCCESS;
}

doca_error_t doca_log_unregister_source(int source)
{
    return source ? explain(DOCA_ERROR_INVALID_VALUE, "%d is not a log source", source) : DOCA_SUCCESS;
}

doca_error_t doca_log(uint32_t level, int source, const char *fname, int line, const char *func,
                      const char *format, ...)
{
    static const char *const TAGS[] = {"", "", "CRT", "ERR", "WRN", "INF", "DBG", "TRC"};
    struct timespec now;
    struct tm local;
    va_list arguments;
    char *text;
    int length;

    if (!is_level(level) || IS_NULL(fname) || IS_NULL(format))
        return DOCA_ERROR_INVALID_VALUE;
    va_start(arguments, format);
    length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        return DOCA_ERROR_NO_MEMORY;
    clock_gettime(CLOCK_REALTIME, &now);
    localtime_r(&now.tv_sec, &local);
    for (struct doca_log_backend *backend = backends; backend; backend = backend->next) {
        if (!backend->file || level > backend->limit[LOWER] || level < backend->limit[UPPER])
            continue;
        fprintf(backend->file, "[%02d:%02d:%02d:%06ld][%ld][DOCA][%s][%s:%d][%s] %s\n",
                local.tm_hour, local.tm_min, local.tm_sec, now.tv_nsec / 1000, syscall(SYS_gettid),
                TAGS[level / 10], basename(fname), line, func, text);
        fflush(backend->file);
    }
    free(text);
    return DOCA_SUCCESS;
}
