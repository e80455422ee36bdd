"""The source of hostStubs.o: the DPA executable as data, a stub for each kernel, a constructor."""

_HEAD = """\
#define FLEXIO_VER_USED FLEXIO_CURRENT_VERSION
#include <libflexio/flexio.h>

/* Kernels may be named as C library functions are, so none of its headers is included for them. */
int _dpacc_report(const char *, void *) __asm__("fputs");
extern void *_dpacc_stderr __asm__("stderr");
void _dpacc_abort(void) __asm__("abort");

struct flexio_app *{app};
static struct flexio_app *_dpacc_apps[{count}];

static void _dpacc_require(int holds, const char *problem)
{{
    if (!holds) {{
        _dpacc_report(problem, _dpacc_stderr);
        _dpacc_abort();
    }}
}}
"""

_DATA = r"""
/* Hidden, since on aarch64 the linker gives all local labels of a section one GOT entry. */
__attribute__((visibility("hidden"))) extern char _dpacc_{kind}[], _dpacc_{kind}_end[];
__asm__(".pushsection .dpa_{kind}_{app}, \"a\"\n"
        ".hidden _dpacc_{kind}, _dpacc_{kind}_end\n"
        "_dpacc_{kind}: .incbin \"{kind}\"\n"
        "_dpacc_{kind}_end:\n"
        ".popsection");
"""

_KERNEL = """
__attribute__((weak)) void _dpacc_stub_{name}(void) __asm__("{name}");
void _dpacc_stub_{name}(void)
{{
    _dpacc_require(0, "test SDK: the host stub of {name} was called");
}}

/* Weak, as in real archives, so that it looks like a kernel. */
__attribute__((weak)) void _dpacc_pack_{name}(void *buffer, va_list ap)
{{
    (void)buffer;
    (void)ap;
{packing}
}}
"""

_PARAMETER = """\
    {{
        typedef {text} type;
        _Static_assert(sizeof(type) == {size}, "laid out as on the device");
        type value = va_arg(ap, {promoted});
        __builtin_memcpy((char *)buffer + {offset}, &value, sizeof value);
    }}"""

_REGISTER = """\
        failed |= flexio_func_pup_register(*app, "{name}", "_dpacc_unpack_{name}",
                                           _dpacc_stub_{name}, {size}, _dpacc_pack_{name});"""

_REGISTER_LIBRARY = """\
        void _dpacc_lib_lib{0}_register_all(struct flexio_app *);
        _dpacc_lib_lib{0}_register_all(*app);"""

_TAIL = """
__attribute__((constructor)) static void _dpacc_create(void)
{{
    const enum flexio_hw_model_id models[] = {{{models}}};
    struct flexio_app_attr attributes = {{
        .app_name = "{app}",
        .app_ptr = _dpacc_bin,
        .app_bsize = _dpacc_bin_end - _dpacc_bin,
        .sig_ptr = _dpacc_sig,
        .sig_bsize = _dpacc_sig_end - _dpacc_sig,
    }};

    for (int index = 0; index < {count}; index++) {{
        struct flexio_app **app = &_dpacc_apps[index];
        int failed = flexio_app_create(&attributes, app);

        _dpacc_require(!failed, "test SDK: {app} could not be created");
        failed |= flexio_app_hw_model_register(*app, models[index]);
{registrations}
        _dpacc_require(!failed, "test SDK: a kernel of {app} could not be registered");
    }}
    _dpacc_report("", _dpacc_stderr); /* Real constructors report there, so it must be set. */
    {app} = _dpacc_apps[0];
}}

__attribute__((destructor)) static void _dpacc_destroy(void)
{{
    for (int index = 0; index < {count}; index++)
        flexio_app_destroy(_dpacc_apps[index]);
}}
"""


def lay_out(parameters, padded):
    """Each parameter's offset in the argument buffer, and the buffer's size.

    Whether dpacc pads between arguments is not published, so releases differ here.
    """
    offsets, end = [], 0
    for parameter in parameters:
        offsets.append(end + (-end % parameter.alignment if padded else 0))
        end = offsets[-1] + parameter.size
    if padded:
        end += -end % max([1, *(each.alignment for each in parameters)])
    return offsets, end


def _promoted(parameter):
    if parameter.text == "float":
        return "double"
    return "int" if parameter.kind != "bytes" and parameter.size < 4 else "type"


def source(app, kernels, targets, padded, libraries):
    """The assembler reads the files `bin` and `sig` from the working folder."""
    parts = [_HEAD.format(app=app, count=len(targets))]
    parts += [_DATA.format(app=app, kind=kind) for kind in ("bin", "sig")]
    registrations = []
    for name, parameters in kernels.items():
        offsets, size = lay_out(parameters, padded)
        packing = [
            _PARAMETER.format(**each._asdict(), offset=offset, promoted=_promoted(each))
            for each, offset in zip(parameters, offsets, strict=True)
        ]
        parts.append(_KERNEL.format(name=name, packing="\n".join(packing)))
        registrations.append(_REGISTER.format(name=name, size=size))
    registrations += map(_REGISTER_LIBRARY.format, libraries)
    models = ", ".join(f"FLEXIO_HW_MODEL_{target[-3:].upper()}" for target in targets)
    tail = _TAIL.format(
        app=app,
        count=len(targets),
        models=models,
        registrations="\n".join(registrations),
    )
    return "".join([*parts, tail])
