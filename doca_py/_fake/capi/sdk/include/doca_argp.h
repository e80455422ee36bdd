/* The parser of command lines. It runs in the program itself, and never reaches the fake. */
#ifndef DOCA_PY_ARGP_H
#define DOCA_PY_ARGP_H

#include <doca_log.h>

DOCA_PY_BEGIN

enum doca_argp_type {
    DOCA_ARGP_TYPE_UNKNOWN,
    DOCA_ARGP_TYPE_STRING,
    DOCA_ARGP_TYPE_INT,
    DOCA_ARGP_TYPE_BOOLEAN,
    DOCA_ARGP_TYPE_JSON_OBJ
};

struct doca_argp_param;

typedef doca_error_t (*doca_argp_param_cb_t)(void *value, void *config);
typedef doca_error_t (*doca_argp_validation_cb_t)(void *config);

doca_error_t doca_argp_init(const char *program_name, void *program_config);
doca_error_t doca_argp_register_param(struct doca_argp_param *input_param);
doca_error_t doca_argp_register_version_callback(doca_argp_param_cb_t callback);
doca_error_t doca_argp_register_validation_callback(doca_argp_validation_cb_t callback);
doca_error_t doca_argp_start(int argc, char **argv);
doca_error_t doca_argp_get_log_level(int *log_level);
doca_error_t doca_argp_get_sdk_log_level(int *log_level);
doca_error_t doca_argp_destroy(void);
void doca_argp_usage(void);

doca_error_t doca_argp_param_create(struct doca_argp_param **param);
doca_error_t doca_argp_param_destroy(struct doca_argp_param *param);
void doca_argp_param_set_short_name(struct doca_argp_param *param, const char *name);
void doca_argp_param_set_long_name(struct doca_argp_param *param, const char *name);
void doca_argp_param_set_arguments(struct doca_argp_param *param, const char *arguments);
void doca_argp_param_set_description(struct doca_argp_param *param, const char *description);
void doca_argp_param_set_callback(struct doca_argp_param *param, doca_argp_param_cb_t callback);
void doca_argp_param_set_type(struct doca_argp_param *param, enum doca_argp_type type);
void doca_argp_param_set_mandatory(struct doca_argp_param *param);
void doca_argp_param_set_multiplicity(struct doca_argp_param *param);
void doca_argp_param_set_cli_only(struct doca_argp_param *param);
void doca_argp_param_set_hidden(struct doca_argp_param *param);

DOCA_PY_END

#endif
