/* The apps of this process. Constructors add them, before anything has reached the fake. */
#include "internal.h"

struct doca_py_app *registered_apps;

void doca_py_add_app(struct doca_py_app *app, int format)
{
    if (format != DOCA_PY_APP_FORMAT)
        give_up("its kernels were built by another version of doca_py. Build it again");
    app->next = registered_apps;
    registered_apps = app;
}

void doca_py_remove_app(struct doca_py_app *app)
{
    struct doca_py_app **link = &registered_apps;

    while (*link != app)
        link = &(*link)->next;
    *link = app->next;
}

const struct doca_py_kernel *find_kernel(void (*stub)(void))
{
    for (const struct doca_py_app *app = registered_apps; app; app = app->next)
        for (size_t index = 0; index < app->kernel_count; index++)
            if (app->kernels[index].stub == stub)
                return &app->kernels[index];
    return NULL;
}
