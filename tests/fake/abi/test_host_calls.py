"""Host calls keep their C prototypes, however they are declared."""

import ast
import inspect
import sys

import pytest

import doca_py as dp
from doca_py._fake.abi.host_calls import HOST_CALLS
from doca_py._fake.driver import Driver, FakeDriver


def test_each_call_has_the_declared_signature():
    for name in HOST_CALLS:
        declared, call = inspect.signature(getattr(Driver, name)), getattr(FakeDriver, name)
        assert inspect.signature(call) == declared
        inspect.signature(call.model).bind(*declared.parameters)


def test_arguments_may_be_given_by_their_names_in_c():
    with dp.open("fake") as device:
        driver = device.driver
        mmap = driver.doca_mmap_create()
        driver.doca_mmap_set_max_num_devices(max_num_devices=3, mmap=mmap)
        assert driver.doca_mmap_get_max_num_devices(mmap=mmap) == 3
        with pytest.raises(TypeError):
            driver.doca_mmap_set_max_num_devices()
        driver.doca_mmap_destroy(mmap)


def members(kind):
    """Its class's names, and those that its methods assign to."""
    names = set(dir(kind))
    for base in kind.__mro__[:-1]:
        names.update(inspect.get_annotations(base))
        for node in ast.walk(ast.parse(inspect.getsource(base))):
            if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
                names.add(node.attr)
    return names


def test_each_getter_setter_and_method_names_a_member():
    """These names are strings, which mypy cannot check."""
    for part in set(HOST_CALLS.values()):
        for node in ast.walk(ast.parse(inspect.getsource(part))):
            match node:
                case ast.Call(
                    ast.Attribute(ast.Name(kind), "getter" | "setter" | "method"),
                    [ast.Constant(path), *_],
                ):
                    kind = getattr(sys.modules[part.__module__], kind)
                    assert path.partition(".")[0] in members(kind), (part, path)
