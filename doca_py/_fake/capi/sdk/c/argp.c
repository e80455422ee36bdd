/* doca_argp, for flags on the command line. It has no subcommands, JSON files or DPDK flags. */
#include "internal.h"

#include <errno.h>
#include <limits.h>
#include <string.h>

struct doca_argp_param {
    struct doca_argp_param *next;
    char *short_name, *long_name, *arguments, *description;
    doca_argp_param_cb_t callback;
    enum doca_argp_type type;
    bool is_mandatory, may_repeat, is_hidden, was_given;
};

static struct {
    char *name;
    void *config;
    struct doca_argp_param *params;
    doca_argp_param_cb_t print_version;
    doca_argp_validation_cb_t validate;
} parser;

#define refuse(...) explain(DOCA_ERROR_INVALID_VALUE, __VA_ARGS__)

static void set_text(char **field, const char *text)
{
    free(*field);
    *field = text ? strdup(text) : NULL;
}

static bool is_named(const char *name, const char *word, size_t length)
{
    return name && strlen(name) == length && !strncmp(name, word, length);
}

static struct doca_argp_param *find(const char *word, size_t length, bool is_long)
{
    for (struct doca_argp_param *param = parser.params; param; param = param->next)
        if (is_named(is_long ? param->long_name : param->short_name, word, length))
            return param;
    return NULL;
}

static const char *name_of(const struct doca_argp_param *param)
{
    return param->long_name ? param->long_name : param->short_name;
}

static doca_error_t on_help(void *value, void *config)
{
    doca_argp_usage();
    exit(EXIT_SUCCESS);
}

static doca_error_t on_version(void *value, void *config)
{
    if (parser.print_version)
        parser.print_version(value, config);
    else
        printf("DOCA %s (doca_py's stand-in)\n", DOCA_VERSION_STRING);
    exit(EXIT_SUCCESS);
}

static doca_error_t on_log_level(void *value, void *config)
{
    return doca_log_level_set_global_lower_limit(*(int *)value);
}

static doca_error_t on_sdk_log_level(void *value, void *config)
{
    return doca_log_level_set_global_sdk_limit(*(int *)value);
}

static doca_error_t on_json(void *value, void *config)
{
    return explain(DOCA_ERROR_NOT_SUPPORTED, "doca_py's stand-in SDK does not read flags from a JSON file");
}

static void add_builtin(const char *short_name, const char *long_name, enum doca_argp_type type,
                        doca_argp_param_cb_t callback, const char *description)
{
    struct doca_argp_param *param;

    if (doca_argp_param_create(&param))
        return;
    set_text(&param->short_name, short_name);
    set_text(&param->long_name, long_name);
    set_text(&param->description, description);
    param->type = type;
    param->callback = callback;
    param->is_hidden = !description;
    doca_argp_register_param(param);
}

doca_error_t doca_argp_init(const char *program_name, void *program_config)
{
    if (parser.name)
        return explain(DOCA_ERROR_BAD_STATE, "doca_argp_init has been called already");
    set_text(&parser.name, program_name ? program_name : program_invocation_short_name);
    parser.config = program_config;
    add_builtin("h", "help", DOCA_ARGP_TYPE_BOOLEAN, on_help, "Show this text");
    add_builtin("v", "version", DOCA_ARGP_TYPE_BOOLEAN, on_version, "Show the version");
    add_builtin("l", "log-level", DOCA_ARGP_TYPE_INT, on_log_level, "From 10 (none) to 70 (all)");
    add_builtin(NULL, "sdk-log-level", DOCA_ARGP_TYPE_INT, on_sdk_log_level, "The same, for DOCA");
    add_builtin("j", "json", DOCA_ARGP_TYPE_STRING, on_json, NULL);
    return DOCA_SUCCESS;
}

doca_error_t doca_argp_register_param(struct doca_argp_param *input_param)
{
    struct doca_argp_param **link = &parser.params, *param = input_param;
    doca_error_t error = DOCA_SUCCESS;

    if (IS_NULL(param))
        return DOCA_ERROR_INVALID_VALUE;
    if (!parser.name)
        error = explain(DOCA_ERROR_BAD_STATE, "call doca_argp_init before %s", __func__);
    else if (!name_of(param) || !param->callback || !param->type)
        error = refuse("a flag needs a name, a type and a callback");
    else if ((param->long_name && find(param->long_name, strlen(param->long_name), true)) ||
             (param->short_name && find(param->short_name, strlen(param->short_name), false)))
        error = refuse("a name of the flag %s is already taken", name_of(param));
    if (error) {
        doca_argp_param_destroy(param);
        return error;
    }
    while (*link)
        link = &(*link)->next;
    *link = param;
    return DOCA_SUCCESS;
}

static doca_error_t run_callback(struct doca_argp_param *param, void *value)
{
    doca_error_t error = param->callback(value, parser.config);

    if (error)
        explain(error, "the flag %s was refused with %s", name_of(param), doca_error_get_name(error));
    return error;
}

static doca_error_t validate(void)
{
    doca_error_t error = parser.validate ? parser.validate(parser.config) : DOCA_SUCCESS;

    if (error)
        explain(error, "the validation callback refused the flags with %s", doca_error_get_name(error));
    return error;
}

static doca_error_t give(struct doca_argp_param *param, char *text)
{
    char *end;
    long number;

    if (param->was_given && !param->may_repeat)
        return refuse("the flag %s may be given only once", name_of(param));
    param->was_given = true;
    if (param->type == DOCA_ARGP_TYPE_BOOLEAN)
        return run_callback(param, &(bool){true});
    if (!text)
        return refuse("the flag %s needs a value", name_of(param));
    if (param->type == DOCA_ARGP_TYPE_STRING)
        return run_callback(param, text);
    if (param->type != DOCA_ARGP_TYPE_INT)
        return on_json(text, parser.config);
    number = strtol(text, &end, strcasestr(text, "0x") ? 16 : 10);
    if (end == text || *end || number < INT_MIN || number > INT_MAX)
        return refuse("the flag %s takes an integer, not '%s'", name_of(param), text);
    return run_callback(param, &(int){number});
}

static doca_error_t parse(int argc, char **argv)
{
    for (int index = 1; index < argc; index++) {
        char *word = argv[index], *value = strchr(word, '=');
        size_t dashes = strspn(word, "-"), length = strcspn(word, "=");
        struct doca_argp_param *param = NULL;
        doca_error_t error;

        if (!strcmp(word, "--"))
            continue;
        if (dashes == 1 || dashes == 2)
            param = find(word + dashes, length - dashes, dashes == 2);
        if (!param || (value && param->type == DOCA_ARGP_TYPE_BOOLEAN))
            return refuse("unknown flag '%s'", word);
        if (value)
            value++;
        else if (param->type != DOCA_ARGP_TYPE_BOOLEAN && index + 1 < argc)
            value = argv[++index];
        if ((error = give(param, value)))
            return error;
    }
    for (struct doca_argp_param *param = parser.params; param; param = param->next)
        if (param->is_mandatory && !param->was_given)
            return refuse("the flag %s is mandatory", name_of(param));
    return validate();
}

doca_error_t doca_argp_start(int argc, char **argv)
{
    doca_error_t error;

    if (!parser.name)
        return explain(DOCA_ERROR_BAD_STATE, "call doca_argp_init before %s", __func__);
    if ((error = parse(argc, argv)))
        doca_argp_usage();
    return error;
}

void doca_argp_usage(void)
{
    printf("Usage: %s [flags]\n", parser.name ? parser.name : program_invocation_short_name);
    for (struct doca_argp_param *param = parser.params; param; param = param->next) {
        int width = 0;

        if (param->is_hidden)
            continue;
        if (param->short_name)
            width += printf("  -%s", param->short_name);
        if (param->long_name)
            width += printf("%s --%s", width ? "," : " ", param->long_name);
        if (param->arguments)
            width += printf(" %s", param->arguments);
        printf("%*s  %s\n", width < 36 ? 36 - width : 0, "",
               param->description ? param->description : "");
    }
}

doca_error_t doca_argp_destroy(void)
{
    for (struct doca_argp_param *next, *param = parser.params; param; param = next) {
        next = param->next;
        doca_argp_param_destroy(param);
    }
    free(parser.name);
    memset(&parser, 0, sizeof parser);
    return DOCA_SUCCESS;
}

doca_error_t doca_argp_register_version_callback(doca_argp_param_cb_t callback)
{
    parser.print_version = callback;
    return IS_NULL(callback) ? DOCA_ERROR_INVALID_VALUE : DOCA_SUCCESS;
}

doca_error_t doca_argp_register_validation_callback(doca_argp_validation_cb_t callback)
{
    parser.validate = callback;
    return IS_NULL(callback) ? DOCA_ERROR_INVALID_VALUE : DOCA_SUCCESS;
}

doca_error_t doca_argp_get_log_level(int *log_level)
{
    if (IS_NULL(log_level))
        return DOCA_ERROR_INVALID_VALUE;
    *log_level = doca_log_level_get_global_lower_limit();
    return DOCA_SUCCESS;
}

doca_error_t doca_argp_get_sdk_log_level(int *log_level)
{
    if (IS_NULL(log_level))
        return DOCA_ERROR_INVALID_VALUE;
    *log_level = doca_log_level_get_global_sdk_limit();
    return DOCA_SUCCESS;
}

doca_error_t doca_argp_param_create(struct doca_argp_param **param)
{
    if (IS_NULL(param))
        return DOCA_ERROR_INVALID_VALUE;
    return (*param = calloc(1, sizeof **param)) ? DOCA_SUCCESS : DOCA_ERROR_NO_MEMORY;
}

doca_error_t doca_argp_param_destroy(struct doca_argp_param *param)
{
    if (IS_NULL(param))
        return DOCA_ERROR_INVALID_VALUE;
    free(param->short_name);
    free(param->long_name);
    free(param->arguments);
    free(param->description);
    free(param);
    return DOCA_SUCCESS;
}

void doca_argp_param_set_short_name(struct doca_argp_param *param, const char *name)
{
    set_text(&param->short_name, name);
}

void doca_argp_param_set_long_name(struct doca_argp_param *param, const char *name)
{
    set_text(&param->long_name, name);
}

void doca_argp_param_set_arguments(struct doca_argp_param *param, const char *arguments)
{
    set_text(&param->arguments, arguments);
}

void doca_argp_param_set_description(struct doca_argp_param *param, const char *description)
{
    set_text(&param->description, description);
}

void doca_argp_param_set_callback(struct doca_argp_param *param, doca_argp_param_cb_t callback)
{
    param->callback = callback;
}

void doca_argp_param_set_type(struct doca_argp_param *param, enum doca_argp_type type)
{
    param->type = type;
}

void doca_argp_param_set_mandatory(struct doca_argp_param *param)
{
    param->is_mandatory = true;
}

void doca_argp_param_set_multiplicity(struct doca_argp_param *param)
{
    param->may_repeat = true;
}

/* Every flag comes from the command line here. */
void doca_argp_param_set_cli_only(struct doca_argp_param *param)
{
}

void doca_argp_param_set_hidden(struct doca_argp_param *param)
{
    param->is_hidden = true;
}
