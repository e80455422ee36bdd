"""The table of functions calls nothing modelled that the fake only refuses."""

import inspect

import pytest

import doca_py as dp
from tests import function_table


def refuses(self, mmap):
    str(mmap)
    raise NotImplementedError


def refuses_either_way(self, mmap):
    if mmap:
        raise ValueError
    else:  # noqa: RET506
        raise TypeError


def may_refuse(self, mmap):
    if mmap:
        return
    raise ValueError


@pytest.mark.parametrize(
    ("method", "modelled"), [(refuses, "no"), (refuses_either_way, "no"), (may_refuse, "yes")]
)
def test_a_call_that_only_refuses_is_not_modelled(monkeypatch, method, modelled):
    monkeypatch.setattr(function_table.FakeDriver, "doca_mmap_export_pci", method)
    monkeypatch.setattr(function_table.facts, "headers", lambda: {"doca_mmap_export_pci": "h"})
    monkeypatch.setattr(function_table.declarations, "functions", dict)
    assert function_table.host_functions()["h"]["doca_mmap_export_pci"][1] == modelled


def test_the_fake_lacks_the_bound_functions_that_the_table_says_it_does():
    rows = {
        n: row for names in function_table.host_functions().values() for n, row in names.items()
    }
    with dp.open("fake") as device:
        for name in (name for name, row in rows.items() if row == ["yes", "no"]):
            method = getattr(device.driver, name)
            arguments = [None] * (inspect.unwrap(method).__code__.co_argcount - 1)
            with pytest.raises((dp.BackendError, dp.DocaError)):
                method(*arguments)
