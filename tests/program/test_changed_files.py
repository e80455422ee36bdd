"""A Program that is used after its files have changed."""

import os

import pytest

import doca_py as dp
from tests.program.helpers import rpc

FILES = {
    "k.c": '#include "v.h"\n__dpa_rpc__ unsigned long k(void) { return VALUE; }\n',
    "v.h": "#define VALUE 1\n",
    "a.yaml": "Feature_list:\n",
}


@pytest.mark.parametrize("name", FILES)
def test_a_change_of_content_warns_and_the_old_code_runs(write, recwarn, name):
    paths = {each: write(each, text) for each, text in FILES.items()}
    program = dp.Program(paths["k.c"], attributes=paths["a.yaml"])
    assert rpc(program, "k") == 1
    os.utime(paths[name], (0, 0))
    assert rpc(program, "k") == 1
    assert not recwarn
    write(name, "#error edited\n")
    with pytest.warns(dp.DpaWarning, match=f"{name} changed after it was built"):
        assert rpc(program, "k") == 1
