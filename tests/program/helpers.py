import subprocess

import doca_py as dp
from doca_py._program.rv64.clang import build_image
from doca_py._program.rv64.compiler import find_compiler
from doca_py._program.rv64.compiling import compile_objects
from doca_py._program.rv64.linking import link


def interface_of(text, **options):
    return build_image(dp.Program.from_source(text, **options)).interface


def link_alone(sources, *flags):
    """An executable without the bundled kernels, and the tools' warnings."""
    compiler, warnings = find_compiler(), []
    objects = compile_objects(compiler, list(map(str, sources)), list(flags), "/", set(), warnings)
    return link(compiler, objects, warnings), warnings


def rpc(program, name, *args):
    with dp.open("fake") as device, device.context(program) as ctx:
        return ctx.rpc(name, *args)


def gcc(*arguments):
    subprocess.run(["gcc", "-w", "-Wno-psabi", "-funsigned-char", *arguments], check=True)
