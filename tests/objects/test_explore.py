import pytest

import doca_py as dp

PROGRAM = dp.Program.from_source("""
#include <doca_dpa_dev.h>
__dpa_global__ void count(volatile uint64_t *n) { for (int i = 0; i < 3; i++) *n = *n + 1; }
""")


def count_on(threads):
    def run(device):
        ctx = device.context(PROGRAM)
        counter = ctx.to_device(bytes(8))
        ctx.launch("count", counter, threads=threads).result()
        return int(counter.read("u8")[0])

    return run


def test_results_come_back_seed_by_seed():
    assert dp.explore(count_on(1), seeds=3, checks="all") == [3, 3, 3]


def test_the_first_failure_names_a_seed_that_replays_it():
    def check(device):
        assert count_on(2)(device) == 6

    with pytest.raises(AssertionError, match=r'replay: dp.open\("fake", seed=\d+\)') as caught:
        dp.explore(check, seeds=20)
    with dp.open("fake", seed=caught.value.seed) as device:
        assert count_on(2)(device) < 6


def test_a_finding_fails_a_run_that_raises_nothing():
    with pytest.raises(dp.FindingsError, match=r"seed=5, checks='all'") as caught:
        dp.explore(count_on(2), seeds=[5, 6], checks="all")
    assert {finding.code for finding in caught.value.findings} == {"data-race"}


def test_an_error_with_no_message_of_its_own_still_gets_the_seed():
    with pytest.raises(KeyError) as caught:
        dp.explore(lambda device: {}[7], seeds=[9])
    assert caught.value.args == (7,)
    assert "seed=9" in caught.value.__notes__[0]


@pytest.mark.parametrize("options", [{"seeds": 0}, {"seeds": []}, {"seed": 1}])
def test_exploring_nothing_is_refused(options):
    with pytest.raises(dp.Error, match="seed"):
        dp.explore(count_on(1), **options)


def test_checks_from_an_iterator_apply_to_every_seed():
    runs = iter([count_on(1), count_on(2)])
    with pytest.raises(dp.FindingsError, match=r"seed=1, checks=\['data-race'\]"):
        dp.explore(lambda device: next(runs)(device), seeds=2, checks=iter(["data-race"]))
