"""The device fixtures of wider scope."""

import shlex

import pytest

SHARED = """
    pytestmark = pytest.mark.dpa_fake(checks="all")
    @pytest.fixture(scope="module")
    def ctx(dpa_module_device):
        return dpa_module_device.context(PROGRAM)
"""


def problems(recorder):
    return [(r.nodeid.partition("::")[2], r.when) for r in recorder.getfailures()]


@pytest.mark.parametrize("scope", ["class", "module", "session"])
def test_a_costly_set_up_runs_once_for_each_seed(pytester, project, scope):
    project(f"""
    made = []
    @pytest.fixture(scope="{scope}")
    def ctx(dpa_{scope}_device):
        assert all(each.closed for each in made)
        made.append(dpa_{scope}_device.context(PROGRAM))
        return made[-1]
    class TestIt:
        @pytest.mark.parametrize("n", range(2))
        def test_seed(self, ctx, dpa_device, n, request):
            seed = request.node.name.partition("seed")[2].partition("seed")[2][0]
            with dp.open() as own:
                for device in (ctx.device, dpa_device, own):
                    assert f"(seed {{seed}})" in device.describe()
        def test_count(self, ctx, request):
            assert len(made) == int(request.node.name[-2]) + 1
    """)
    pytester.runpytest("--dpa-seeds=3").assert_outcomes(passed=9)


def test_a_finding_fails_each_test_that_causes_it_and_no_other(pytester, project):
    project(f"""{SHARED}
    def test_before(ctx): ctx.rpc("pick", 0, 0)
    def test_first(ctx): count(ctx)
    def test_between(ctx): ctx.rpc("pick", 0, 0)
    def test_again(ctx): count(ctx)
    @pytest.mark.dpa_expect("data-race")
    def test_expected(ctx): count(ctx)
    @pytest.mark.dpa_expect("data-race")
    def test_only_in_earlier_tests(ctx): pass
    @pytest.fixture
    def late(ctx):
        yield
        count(ctx)
    def test_late(late): pass
    def test_last(ctx): pass
    """)
    assert problems(pytester.inline_run()) == [
        ("test_first", "call"),
        ("test_again", "call"),
        ("test_only_in_earlier_tests", "call"),
        ("test_late", "teardown"),
    ]


def test_findings_of_a_shared_set_up_and_teardown_stay_with_their_seed(pytester, project):
    project(f"""{SHARED}
    @pytest.fixture(scope="module")
    def racy(ctx):
        count(ctx)
        yield
        count(ctx)
    def test_a(racy): pass
    def test_b(racy): pass
    """)
    assert problems(pytester.inline_run("--dpa-seeds=2")) == [
        ("test_a[fake-seed0]", "call"),
        ("test_b[fake-seed0]", "teardown"),
        ("test_a[fake-seed1]", "call"),
        ("test_b[fake-seed1]", "teardown"),
    ]


def test_closing_is_checked_and_covered_although_the_last_test_has_no_device(pytester, project):
    project("""
    @pytest.fixture(scope="session")
    def ctx(dpa_session_device):
        yield (ctx := dpa_session_device.context(PROGRAM))
        count(ctx)
    def test_dynamic(request): request.getfixturevalue("ctx").rpc("pick", 0, 0)
    def test_static(ctx): ctx.rpc("pick", 0, 0)
    @pytest.mark.skip
    def test_plain(): pass
    """)
    result = pytester.runpytest("--dpa-checks=all", "--dpa-cov")
    result.assert_outcomes(passed=2, skipped=1, errors=1)
    result.stdout.fnmatch_lines(["*teardown of test_plain*", "unexpected finding: *data-race*"])
    assert "DA:7,2" in (pytester.path / "dpa-coverage.lcov").read_text().splitlines()


def test_the_replay_runs_all_the_tests_that_share_the_device(pytester, project):
    project(f"""{SHARED}
    def test_leaves(ctx): pytest.left = ctx
    def test_finds(ctx): assert vars(pytest).pop("left", None) is not ctx
    """)
    first = pytester.runpytest("--dpa-seed=5", "--dpa-seeds=2", "-x")
    (command,) = [line for line in first.outlines if line.startswith("pytest ")]
    again = pytester.inline_run(*shlex.split(command)[1:])
    assert problems(again) == [("test_finds[fake-seed5]", "call")]


def test_what_a_shared_device_cannot_do_is_refused(pytester, project):
    project(f"""{SHARED}
    @pytest.mark.dpa_fake(watchdog=1)
    def test_other_options(ctx): pass
    def test_two(ctx, dpa_session_device): pass
    def test_unharmed(ctx): pass
    """)
    result = pytester.runpytest()
    result.assert_outcomes(failed=1, errors=1, passed=1)
    result.stdout.fnmatch_lines(["*one shared device*", "*cannot change dpa_module_device*"])
