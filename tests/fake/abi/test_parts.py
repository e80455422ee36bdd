"""The driver imports its parts as they are needed, and misses none."""

import subprocess
import sys


def run(script):
    return subprocess.run([sys.executable, "-c", script], check=True, timeout=120)


def test_no_module_declares_a_call_that_the_list_of_parts_does_not_reach():
    run("""if True:
        import importlib, pkgutil
        from doca_py import _fake
        from doca_py._fake.driver import DECLARED, HOST_CALLS, Driver

        listed = {*DECLARED, *HOST_CALLS}
        for module in pkgutil.walk_packages(_fake.__path__, "doca_py._fake."):
            if ".jit" not in module.name:
                importlib.import_module(module.name)
        assert {*DECLARED, *HOST_CALLS} == listed, {*DECLARED, *HOST_CALLS} - listed
        assert {*HOST_CALLS} <= {*dir(Driver)}, {*HOST_CALLS} - {*dir(Driver)}
    """)


def test_opening_a_device_imports_no_part_that_it_does_not_use():
    run("""if True:
        import sys, doca_py as dp

        with dp.open("fake") as device:
            assert "doca_py._fake.flexio.process" not in sys.modules
            assert device.driver.flexio_process_create
            assert "doca_py._fake.flexio.process" in sys.modules
            assert "doca_py._fake.doca.verbs.qp" not in sys.modules
    """)


def test_what_explains_a_hang_is_imported_only_when_a_wait_fails():
    run("""if True:
        import sys, pytest, doca_py as dp

        with dp.open("fake") as device:
            ctx = device.context(dp.Program.from_source("__dpa_rpc__ long one(void) { return 1; }"))
            assert ctx.rpc("one") == 1
            assert "doca_py._fake.checks.hangs" not in sys.modules
            with pytest.raises(dp.WaitTimeout):
                ctx.sync_event().wait(1, timeout=0.01)
            assert "doca_py._fake.checks.hangs" in sys.modules
    """)
