"""A failure that many seeds share is printed once."""

import pytest

TESTS = """
    def test_race(dpa_context, request):
        seed, ctx = int(request.node.name[-2]), dpa_context(PROGRAM)
        if seed not in (4, 7):
            count(ctx)
        if seed in (6, 7):
            ctx.rpc("pick", 8, 1)
        assert seed != 8
    @pytest.mark.parametrize("case", ["a", "b"])
    def test_plain(dpa_device, case): assert False, f"case {case}"
"""


@pytest.mark.parametrize("workers", [0, 2])
def test_each_cause_is_printed_once_with_its_seeds(pytester, project, workers):
    project(TESTS)
    options = "--dpa-seeds=10", "--dpa-checks=all", "--junitxml=run.xml", f"-n{workers}"
    result = pytester.runpytest(*options)
    result.assert_outcomes(failed=29, passed=1)
    assert (pytester.path / "run.xml").read_text().count("<failure") == 29
    titles = [line.strip("_ ") for line in result.outlines if line.startswith("___")]
    assert sorted(titles) == [
        "test_plain[fake-seed0-a]",
        "test_plain[fake-seed0-b]",
        *(f"test_race[fake-seed{seed}]" for seed in (0, 6, 8)),
    ]
    result.stdout.fnmatch_lines(
        [
            "test_it.py::test_plain[fake-b]",
            "  AssertionError at test_it.py:19: seeds 0 to 9",
            "test_it.py::test_race[fake]",
            "  data-race at kernels.c:10: seeds 0 to 3, 5, 6, 8, 9",
            "  bad-address at kernels.c:5: seeds 6, 7",
            "  AssertionError at test_it.py:17: seed 8",
            "Repeats not printed: 24.*",
            "pytest * --dpa-seed=9 *",
        ],
        consecutive=True,
    )


def test_a_finding_is_not_printed_again_as_a_warning(pytester, project):
    project("""
    def test_race(dpa_context):
        __import__("warnings").warn("something else")
        count(dpa_context(PROGRAM))
    """)
    output = pytester.runpytest("--dpa-seeds=20", "--dpa-checks=all", "-rN").stdout.str()
    assert output.count("[data-race]") == 1
    assert "UserWarning: something else" in output
