"""A project's own attributes file. tests/native/test_dpacc.py takes one through dpacc."""

import pytest
import yaml

import doca_py as dp
from doca_py._program.building.attributes import as_yaml

ON = "# Licence: © us\n#\nFeature_list:\n  Generating_Empty_CQE: true\n"
MARK = """
#include <doca_dpa_dev.h>
__dpa_global__ void mark(uint64_t at)
{
    *(char *)at = 1;
    __asm__ volatile("fence" ::: "memory");
    doca_dpa_dev_thread_finish();
}
"""


def for_the_tool(path):
    recipe = dp.Program(attributes=path)._recipe
    return as_yaml(recipe.attributes, recipe.attributes_file)


@pytest.mark.parametrize(
    "content",
    [
        ON,
        ON.rstrip(),
        ON.replace("\n", "\r\n").encode("utf-8-sig"),
        ON.replace("\n", "\r"),
        *(ON.encode(name) for name in ("utf-16", "utf-16-le", "utf-16-be", "latin-1")),
        *(ON.replace("true", word) for word in ("True", "TRUE", "yes", "on", '"true" # why')),
        "Feature_list:\n\tGenerating_Empty_CQE:\ttrue\t\n",
        "Feature_list:\n\xa0\xa0Generating_Empty_CQE:\xa0true\n",
        f"---\n{ON}---\n",
        "Feature_list:\n- Generating_Empty_CQE\n",
        "Feature_list:\n  - Generating_Empty_CQE: true\n",
        "Feature_list: [Generating_Empty_CQE]",
        '{"Feature_list": {"Generating_Empty_CQE": true}}',
    ],
)
def test_a_file_as_people_save_it(write, content):
    path = write("mes données #1.yaml", content)
    assert for_the_tool(str(path)) == "Feature_list:\n  Generating_Empty_CQE: true\n"


def test_the_tool_gets_all_that_the_file_says_and_no_more(write):
    text = "Version: 2\nFeature_list:\n  Device_Emulation: No\n  Depth: 0x10\nLimits: {a: [1, b]}\n"
    assert yaml.safe_load(for_the_tool(write("a.yaml", text))) == yaml.safe_load(text)


def notify(path):
    with dp.open("fake", release="3.6") as device:
        ctx = device.context(dp.Program.from_source(MARK, attributes=path))
        mark = ctx.to_device(b"\0")
        thread = ctx.thread("mark", mark)
        thread.run()
        thread.notify()
        device.wait_until(lambda: device.findings or mark.read() == b"\1")
        return [finding.code for finding in device.findings]


@pytest.mark.parametrize("features", ["# none\n", "  Device_Emulation: true\n"])
def test_a_file_that_lacks_the_feature_turns_notifications_off(write, features):
    text = f"Feature_list:\n{features}"
    with pytest.warns(dp.DpaWarning, match="Generating_Empty_CQE"):
        assert notify(write("a.yaml", text)) == ["notify-disabled"]
    assert notify(write("a.yaml", f"{text}  Generating_Empty_CQE: true\n")) == []


@pytest.mark.parametrize(
    ("content", "line", "message"),
    [
        ("# nothing\n", None, "has no Feature_list"),
        ("feature_list:\n  A: true", None, "has no Feature_list"),
        ("Feature_list:\n  A: maybe", 2, "A must be true or false"),
        ("Feature_list:\n  A:\n", 2, "A must be true or false"),
        ("Feature_list:\n  A: &loop [*loop]\n", 2, "A must be true or false"),
        ("Feature_list:\n  A:true", 2, "a colon and a space"),
        ('Feature_list:\n  "a: b": true', 2, "a feature's name"),
        ("Feature_list:\n  A: true\n  A: false", 3, "A is set twice"),
        ("Feature_list:\nGenerating_Empty_CQE: true", 2, "must be indented"),
        ("Feature_list:\n  A: true\n   B: true", 3, "not valid YAML"),
        ("Feature_list:\n---\nFeature_list:", 3, "second YAML document"),
        (b"\x01\x02\x03\x04blob", None, "not its blob"),
        pytest.param("#" * 70_000, None, "limit of 64 KiB", id="long"),
    ],
)
def test_a_bad_file_is_refused_with_its_place(write, content, line, message):
    path = write("a.yaml", content)
    with pytest.raises(dp.BuildError, match=message) as caught:
        dp.Program(attributes=path)
    assert (caught.value.file, caught.value.line) == (str(path), line)


def test_what_is_not_a_file(tmp_path):
    with pytest.raises(dp.BuildError, match="no such attributes file"):
        dp.Program(attributes=tmp_path / "missing.yaml")
    with pytest.raises(ValueError, match="not its text"):
        dp.Program(attributes=ON)
    with pytest.raises(TypeError, match="a dict or the path"):
        dp.Program(attributes=["Generating_Empty_CQE"])
