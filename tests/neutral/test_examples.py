import runpy
from pathlib import Path

import pytest

import doca_py as dp
from tests.neutral.verbs_ends import skip_before

FOLDER = Path(__file__).parents[2] / "examples"
EXAMPLES = sorted(FOLDER.glob("*.py"))

pytestmark = pytest.mark.filterwarnings("error::doca_py.DpaWarning")


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
def test_an_example_checks_its_result(dpa_device, example, tmp_path, monkeypatch, capsys):
    run(dpa_device, example, tmp_path, monkeypatch, capsys)


@pytest.mark.dpa_fake
@pytest.mark.parametrize("name", ["ping_pong", "initiator_target", "all_to_all", "verbs_log"])
def test_an_rdma_example_takes_a_second_function(dpa_device, name, tmp_path, monkeypatch, capsys):
    extended = []

    def extend(self, name, real_extend=dp.Context.extend):
        extended.append(name)
        return real_extend(self, name)

    monkeypatch.setattr(dp.Context, "extend", extend)
    monkeypatch.setenv("DOCA_PY_RDMA_DEVICE", "fake_2")
    run(dpa_device, FOLDER / f"{name}.py", tmp_path, monkeypatch, capsys)
    assert set(extended) == {"fake_2"}


def run(dpa_device, example, tmp_path, monkeypatch, capsys):
    if example.stem.startswith("verbs"):
        skip_before(dpa_device, (3, 3), "shared receive queues")
    opened = []

    def open_and_note(*args, real_open=dp.open, **options):
        opened.append(real_open(dpa_device.backend, *args, **options))
        return opened[-1]

    monkeypatch.setattr(dp, "open", open_and_note)
    monkeypatch.setenv("DOCA_PY_CHECKS", "all")
    monkeypatch.setattr("sys.argv", [str(example)])
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(example), run_name="__main__")
    assert capsys.readouterr().out
    assert opened
    assert [finding for device in opened for finding in device.findings] == []
