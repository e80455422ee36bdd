/* What the stand-in dpacc puts into a host archive. The fake reads these two structs. */
#ifndef DOCA_PY_APP_H
#define DOCA_PY_APP_H

/* Raise it when the structs or the packing of arguments change. */
#define DOCA_PY_APP_FORMAT 2

struct doca_py_kernel {
    void (*stub)(void);
    const char *name;
    unsigned long argument_bytes;
    void (*pack)(char *buffer, __builtin_va_list arguments);
};

struct doca_py_app {
    struct doca_py_app *next;
    const char *name;
    const char *attributes;
    const char *elf;
    const char *checked_elf; /* built for the checks for undefined C; it follows the other */
    const char *checked_elf_end;
    const struct doca_py_kernel *kernels;
    unsigned long kernel_count;
};

void doca_py_add_app(struct doca_py_app *app, int format);
void doca_py_remove_app(struct doca_py_app *app);

#endif
