import subprocess

import doca_py as dp
from doca_py._program.rv64.clang import build_image


def interface_of(text, **options):
    return build_image(dp.Program.from_source(text, **options)).interface


def rpc(program, name, *args):
    with dp.open("fake") as device, device.context(program) as ctx:
        return ctx.rpc(name, *args)


def gcc(*arguments):
    subprocess.run(["gcc", "-w", "-Wno-psabi", "-funsigned-char", *arguments], check=True)
