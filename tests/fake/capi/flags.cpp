/* doca_argp and doca_log, from C++. */
#include <doca_argp.h>
#include <doca_log.h>

DOCA_LOG_REGISTER(FLAGS::MAIN);

static const char *device;
static int count;
static bool is_quiet;

static doca_error_t on_device(void *value, void *) { device = (char *)value; return DOCA_SUCCESS; }
static doca_error_t on_count(void *value, void *) { count = *(int *)value; return DOCA_SUCCESS; }
static doca_error_t on_quiet(void *value, void *) { is_quiet = *(bool *)value; return DOCA_SUCCESS; }

static void add(const char *brief, const char *name, doca_argp_type type, doca_argp_param_cb_t callback)
{
    struct doca_argp_param *param;

    doca_argp_param_create(&param);
    doca_argp_param_set_short_name(param, brief);
    doca_argp_param_set_long_name(param, name);
    doca_argp_param_set_type(param, type);
    doca_argp_param_set_callback(param, callback);
    if (type == DOCA_ARGP_TYPE_STRING) {
        doca_argp_param_set_arguments(param, "<name>");
        doca_argp_param_set_mandatory(param);
    }
    doca_argp_register_param(param);
}

int main(int argc, char **argv)
{
    doca_log_backend_create_standard();
    doca_argp_init("flags", NULL);
    add("dev", "device", DOCA_ARGP_TYPE_STRING, on_device);
    add("c", "count", DOCA_ARGP_TYPE_INT, on_count);
    add("q", "quiet", DOCA_ARGP_TYPE_BOOLEAN, on_quiet);
    if (doca_argp_start(argc, argv) != DOCA_SUCCESS)
        return 1;
    DOCA_LOG_INFO("%s %d %d", device, count, is_quiet);
    DOCA_LOG_DBG("detail");
    DOCA_LOG_WARN("a warning");
    return doca_argp_destroy();
}
