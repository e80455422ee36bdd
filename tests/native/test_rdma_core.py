"""Our declarations against the real headers of rdma-core, where they are installed."""

import pytest

from doca_py._driver import declarations
from doca_py._driver.constants import CONSTANTS
from doca_py._native.ffi.compiler import Compiler
from doca_py._native.ffi.probe import includes, probe
from doca_py._program.dpacc.sdk import find_package


def test_everything_that_we_declare_of_rdma_core_is_as_it_has_it(tmp_path):
    packages = {name: find_package(name) for name in ("libibverbs", "libmlx5")}
    if not all(packages.values()):
        pytest.skip("libibverbs-dev is not installed")
    topics = [topic for topic in declarations.topics() if topic.package in packages]
    compiler = Compiler(packages.values(), tmp_path)
    binding = probe(topics, compiler, without=())
    assert [each.name for each in binding.functions] == [n for t in topics for n in t.functions]
    assert binding.structs == {name: list(m) for t in topics for name, m in t.structs.items()}
    values = "".join(
        f'_Static_assert({name} == {value}, "{name}");\n'
        for name, value in CONSTANTS.items()
        if name.startswith(("IBV_", "MLX5"))
    )
    assert compiler.complaints(includes(binding.headers) + values) == ""
