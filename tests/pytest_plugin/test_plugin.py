"""The pytest plugin on the fake, and with no card. test_on_a_card.py has the rest."""

import re
import shlex
import subprocess
import sys
from xml.etree import ElementTree

import pytest


def test_each_test_gets_a_clean_device_also_after_a_fault(pytester, project):
    project("""
    used = []
    @pytest.mark.dpa_expect("bad-address")
    def test_fault(dpa_context, dpa_process):
        used.extend([dpa_context(PROGRAM), dpa_process(PROGRAM)])
        with pytest.raises(dp.KernelFault):
            used[0].rpc("pick", 8, 1)
    def test_next(dpa_device, dpa_context):
        assert [owner.closed for owner in used] == [True, True]
        assert dpa_device.findings == []
        assert dpa_context(PROGRAM).rpc("pick", 0, 0) == 0
    """)
    result = pytester.runpytest()
    result.assert_outcomes(passed=2, warnings=0)
    result.stdout.fnmatch_lines(["dpa: backend fake, card *, firmware *, DOCA *, dpacc *"])


def test_a_finding_fails_its_test_and_shows_all_that_is_known(pytester, project):
    project("""
    def test_race(dpa_context):
        ctx = dpa_context(PROGRAM)
        ctx.rpc("pick", 0, 0)
        ctx.thread("count", 0)
        count(ctx)
    """)
    result = pytester.runpytest("--dpa-checks=all", "--dpa-seed=4", "-p", "no:logging")
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(
        [
            "unexpected finding: *kernels.c:10: warning: *data-race*",
            "*DPA device log*",
            "INFO * even 4",
            "*DPA device state*",
            "*count*",
            "*DPA replay*",
            "pytest test_it.py::test_race --dpa-backend=fake --dpa-checks=all --dpa-seed=4",
        ]
    )


def test_a_swallowed_fault_still_fails(pytester, project):
    project("""
    def test_quiet(dpa_context):
        assert dpa_context(PROGRAM).launch("count", 8).exception()
    """)
    result = pytester.runpytest()
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["*bad-address*", "pytest test_it.py::test_quiet * --dpa-seeds=50"])


def test_an_expected_finding_must_occur_unless_it_is_not_strict(pytester, project):
    project("""
    @pytest.mark.dpa_fake(checks="all")
    @pytest.mark.dpa_expect("data-race")
    def test_occurs(dpa_context): count(dpa_context(PROGRAM))
    @pytest.mark.dpa_expect("data-race", strict=False)
    def test_lenient(dpa_device): pass
    @pytest.mark.dpa_expect("data-race")
    def test_absent(dpa_device): pass
    """)
    result = pytester.runpytest("-W", "error::doca_py.DpaWarning")
    result.assert_outcomes(passed=2, failed=1)
    result.stdout.fnmatch_lines(["*test_absent*", "the expected finding data-race did not occur"])


def test_a_finding_counts_once_wherever_it_arises(pytester, project):
    project("""
    pytestmark = pytest.mark.dpa_fake(checks="all")
    @pytest.fixture
    def early(dpa_context): dpa_context(PROGRAM).rpc("pick", 8, 1)
    @pytest.fixture
    def late(dpa_context):
        yield (ctx := dpa_context(PROGRAM))
        count(ctx)
    def test_early(early): pass
    def test_late(late): pass
    def test_skip_hides_nothing(dpa_context):
        count(dpa_context(PROGRAM))
        pytest.skip()
    @pytest.mark.xfail(strict=True)
    def test_known(dpa_context): count(dpa_context(PROGRAM))
    """)
    result = pytester.runpytest()
    result.assert_outcomes(errors=3, passed=1, skipped=1, xfailed=1)
    result.stdout.fnmatch_lines(
        [
            "*teardown of test_late*",
            "*data-race*",
            "*DPA device state*",
            "context 1*",
            "*of test_s*",
        ]
    )


def test_two_findings_of_one_code_are_both_shown(pytester, project):
    project("""
    def test_twice(dpa_context):
        dpa_context(PROGRAM).launch("count", 8).exception()
        dpa_context(PROGRAM).rpc("pick", 8, 1)
    """)
    lines = ["E *kernels.c:5: error*", "*DPA findings*", "*kernels.c:10: error*"]
    pytester.runpytest().stdout.fnmatch_lines(lines)


@pytest.mark.parametrize(
    ("marker", "fixture", "words"),
    [
        ('dpa_expect("data-race")', "", "does not use that fixture"),
        ('dpa_expect("data-rice", strict=False)', "dpa_device", "is not a finding code"),
        ('dpa_expect(["data-race"])', "dpa_device", "is not a finding code"),
        ("dpa_expect", "dpa_device", "takes codes and strict="),
        ('dpa_fake("all")', "dpa_device", "takes only keywords"),
        ("dpa_fake\n@pytest.mark.dpa_hardware", "dpa_device", "could never run"),
        ('parametrize("dpa_device", ["fake"], indirect=True)', "dpa_device", "no parameter"),
    ],
)
def test_a_marker_that_cannot_work_says_so(pytester, project, marker, fixture, words):
    project(f"@pytest.mark.{marker}\ndef test_it({fixture}): pass")
    result = pytester.runpytest()
    assert result.ret == pytest.ExitCode.TESTS_FAILED
    assert words in result.stdout.str()


def test_devices_that_a_test_opens_follow_the_checks_and_the_seed(pytester, project, monkeypatch):
    monkeypatch.setenv("DOCA_PY_DEVICE", "mlx5_0")
    project("""
    def race(device):
        with pytest.warns(dp.DpaWarning, match="data-race"), device:
            return count(device.context(PROGRAM)), device.clock()
    def test_peer(dpa_device, request):
        seed = int(request.node.name[-2])
        assert race(dp.open()) == race(dp.open("fake", seed=seed, checks="all"))
    def test_alone():
        assert race(dp.open()) == race(dp.open("fake", seed=3, checks="all"))
    """)
    options = "--dpa-backend=fake", "--dpa-checks=all", "--dpa-seed=3", "--dpa-seeds=2"
    pytester.runpytest(*options).assert_outcomes(passed=3)


@pytest.mark.parametrize(
    ("table", "checks"),
    [
        ("tool.pytest.ini_options", '"default, data-race"'),
        ("tool.pytest.ini_options", '["default", "data-race"]'),
        pytest.param(
            "tool.pytest",
            '["default", "data-race"]',
            marks=pytest.mark.skipif(pytest.version_tuple < (9, 2), reason="needs typed settings"),
        ),
    ],
)
def test_settings_in_pyproject(pytester, project, table, checks):
    project("def test_race(dpa_context): count(dpa_context(PROGRAM))")
    numbers = "dpa_seed = 0\ndpa_seeds = 2\ndpa_timeout = 90.5"
    pytester.makepyprojecttoml(f"[{table}]\ndpa_checks = {checks}\n{numbers}")
    result = pytester.runpytest()
    result.assert_outcomes(failed=2)
    result.stdout.fnmatch_lines(
        ["pytest * --dpa-checks=default,data-race --dpa-timeout=90.5 *=1 *"]
    )


def test_the_replay_command_repeats_the_one_failure(pytester, project):
    project("""
    @pytest.mark.parametrize("name", ["a b; c"])
    def test_total(dpa_context, name):
        assert count(dpa_context(PROGRAM)) == 6
    """)
    pytester.makeini("[pytest]\ndpa_seeds = 20\ndpa_seed = 100")
    first = pytester.runpytest("-x")
    (command,) = [line for line in first.outlines if line.startswith("pytest ")]
    assert re.search(r"--dpa-seed=1[01]\d ", command)
    again = pytester.runpytest(*shlex.split(command)[1:])
    again.assert_outcomes(failed=1)
    errors = [next(line for line in run.outlines if "E   " in line) for run in (first, again)]
    assert errors[0] == errors[1]


def test_markers_choose_the_backend(pytester, project):
    project("""
    @pytest.mark.dpa_hardware
    def test_card(dpa_device): pass
    @pytest.mark.dpa_hardware
    def test_card_without_fixture(): pass
    @pytest.mark.dpa_fake(seed=77, profile=dp.DeviceProfile(eus=3))
    def test_fake(dpa_context): assert dpa_context().limits.eus == 3
    def test_any(dpa_device): pass
    """)
    result = pytester.runpytest("--dpa-seeds=2", "-v", "--strict-markers")
    result.assert_outcomes(passed=3, skipped=2)
    result.stdout.fnmatch_lines(
        ["*test_fake?fake-seed77? PASSED*", "*test_any?fake-seed1? PASSED*"]
    )


@pytest.mark.parametrize(
    ("option", "words"),
    [
        ("--dpa-backend=native", "--dpa-backend=native: "),
        ("--dpa-backend=both", "--dpa-backend=both: "),
        ("--dpa-backend=card", "must be auto, fake, native, both"),
        ("--dpa-seeds=0", "1 or more"),
        ("--dpa-seed=x", "whole number"),
        ("--dpa-seeds=x", "whole number"),
        ("--dpa-release=2.1", "must be one of 2.10, "),
        ("--dpa-cov-fail-under=101", "--dpa-cov-fail-under must be a number, from 0 to 100"),
        ("--dpa-cov-fail-under=nan", "from 0 to 100"),
        ("--dpa-checks=data-rice", "data-rice"),
    ],
)
def test_a_missing_card_or_a_bad_option_fails_the_run(pytester, project, option, words):
    project("\n    def test_nothing(): pass")
    result = pytester.runpytest(option)
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    assert words in result.stderr.str()


def test_workers_report_the_rig_and_merge_their_coverage(pytester, project, kernels):
    project("""
    @pytest.mark.parametrize("round", range(4))
    def test_odd(dpa_context, round):
        ctx = dpa_context(PROGRAM)
        ctx.rpc("pick", ctx.alloc(8), 1)
    """)
    result = pytester.runpytest_subprocess("-n2", "--dpa-cov", "--junitxml=run.xml")
    result.assert_outcomes(passed=4)
    result.stdout.fnmatch_lines(["dpa: backend fake*", "*kernels.c * 7*10*", "TOTAL*"])
    lcov = (pytester.path / "dpa-coverage.lcov").read_text().splitlines()
    assert [line for line in lcov if line.startswith("SF:")] == [f"SF:{kernels}"]
    assert {"DA:5,4", "DA:7,0", "DA:10,0"} <= set(lcov)
    suite = ElementTree.parse(pytester.path / "run.xml").findall("testsuite/properties/property")
    properties = {entry.get("name"): entry.get("value") for entry in suite}
    assert properties["dpa_backend"] == "fake"
    assert properties.keys() == {"dpa_backend", "dpa_card", "dpa_firmware", "dpa_doca", "dpa_dpacc"}


def test_lcov_needs_no_summary_and_outlives_a_mere_collection(pytester, project):
    project("def test_even(dpa_context): dpa_context(PROGRAM).rpc('pick', 0, 0)")
    for option in ("--no-summary", "--collect-only"):
        pytester.runpytest("--dpa-cov-file=out/k.lcov", option)
        assert "DA:7,1" in (pytester.path / "out/k.lcov").read_text().splitlines()


@pytest.mark.parametrize(
    ("body", "least", "words"),
    [
        ("ctx.rpc('pick', 0, 0)", "1", None),
        ("ctx.rpc('pick', 0, 0)", "100", "--dpa-cov-fail-under=100 fails: ? of ? lines ran."),
        ("[ctx.rpc('pick', ctx.alloc(8), odd) for odd in (0, 1)], count(ctx)", "100", None),
    ],
)
def test_too_little_coverage_fails_the_run(pytester, project, body, least, words):
    project(f"def test_it(dpa_context): ctx = dpa_context(PROGRAM); {body}")
    result = pytester.runpytest(f"--dpa-cov-fail-under={least}")
    result.assert_outcomes(passed=1)
    assert result.ret == (1 if words else 0)
    result.stdout.fnmatch_lines(["TOTAL*", *filter(None, [words])])


def test_no_coverage_at_all_is_too_little(pytester, project):
    project("def test_it(): pass")
    pytester.makeini("[pytest]\ndpa_cov_fail_under = 0.5")
    result = pytester.runpytest()
    assert result.ret == 1
    result.stdout.fnmatch_lines(["*=0.5 fails: no C kernel ran on the fake."])


@pytest.mark.parametrize(("text", "seed"), [("-2", -2), (" +7\n", 7), ("1_000", 1000)])
def test_the_seed_variable_is_read_as_the_fake_reads_it(pytester, project, monkeypatch, text, seed):
    project("def test_it(dpa_device): print(dpa_device.describe()); assert False")
    monkeypatch.setenv("DOCA_PY_SEED", text)
    lines = [f"Fake device (seed {seed})*", f"pytest * --dpa-seed={seed}"]
    pytester.runpytest().stdout.fnmatch_lines(lines)
    names = pytester.runpytest("--dpa-seeds=2", "--collect-only", "-q").stdout
    names.fnmatch_lines([f"*fake-seed{seed}]", f"*fake-seed{seed + 1}]"])
    monkeypatch.setenv("DOCA_PY_SEED", "none")
    assert "DOCA_PY_SEED must be" in pytester.runpytest(f"--dpa-seeds={abs(seed)}").stderr.str()
    pytester.runpytest(f"--dpa-seed={seed}").stdout.fnmatch_lines(lines)


def test_the_release_reaches_every_device_and_the_replay(pytester, project):
    project("""
    def test_it(dpa_device):
        with dp.open() as own:
            pytest.fail(f"{dpa_device.info.doca_version[:5]} {own.info.doca_version[:5]}")
    """)
    pytester.makeini("[pytest]\ndpa_release = 2.10")
    lines = ["dpa: *DOCA 2.10*", "E *Failed: 2.10. 2.10.", "pytest * --dpa-release=2.10 *"]
    pytester.runpytest().stdout.fnmatch_lines(lines)


def test_a_project_that_does_not_use_it_loads_next_to_nothing(pytester):
    pytester.makepyfile("""
        import sys
        def test_modules():
            ours = {name for name in sys.modules if name.startswith(("doca_py", "numpy"))}
            assert ours == {"doca_py", "doca_py.pytest_plugin"}
        def test_pytest_does_not_compile_the_package_again():
            import doca_py._finding
            assert type(doca_py._finding.__loader__).__name__ == "SourceFileLoader"
    """)
    # An installed wheel is marked like this, and an editable install is not.
    pytester.makeconftest("import pytest; pytest.register_assert_rewrite('doca_py._finding')")
    command = [sys.executable, "-m", "pytest", "-p", "no:hypothesispytest"]
    run = subprocess.run(command, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout
    assert "dpa:" not in run.stdout
