"""Random polling and clock loops in C, and a way to run them with skipping on or off."""

from doca_py._fake.cpu import platform as hooks
from doca_py._fake.cpu.coverage import Coverage
from doca_py._fake.cpu.idle.stepper import step
from doca_py._fake.cpu.translate.code import code_of
from tests.fake.cpu.rig import new_hart, run_unwatched

LEVELS = ("-O0", "-O1", "-O2", "-O3", "-Os")
PRELUDE = """
#include <doca_dpa_dev.h>
#include <doca_dpa_dev_sync_event.h>
#include <dpaintrin.h>
#define CYCLES __dpa_thread_cycles()
#define TIME __dpa_thread_time()
#define INSTRUCTIONS __dpa_thread_inst_ret()
#define NAP(clock, n) for (uint64_t from = clock; clock - from < n;)
static __attribute__((noinline, unused)) uint32_t fetch(volatile uint64_t *p) { return *p; }
static __attribute__((unused)) uint64_t event(void)
{
    uint64_t value;
    doca_dpa_dev_sync_event_get(7, &value);
    return value;
}
"""
# Each holds for about N ticks of the clock C, which read `t` at the start. 2**B is about N.
CLOCK_TESTS = [
    "{C} < t + n",
    "{C} - t < n",
    "{C} != t + n",
    "(uint32_t){C} - (uint32_t)t < n",
    "(uint32_t){C} != (uint32_t)(t + n)",
    "(uint32_t){C} < (uint32_t)(t + n)",
    "(uint16_t)({C} - t) < n",
    "(uint16_t){C} != (uint16_t)(t + n)",
    "(int64_t)({C} - t - n) < 0",
    "(int32_t)({C} - t - n) < 0",
    "(int16_t)({C} - t - n) < 0",
    "{C} % n != (t - 1) % n",
    "{C} % {N} != 0",
    "{C} % {N} != 5",
    "(uint32_t){C} % {N} != 0",
    "(int64_t){C} % {N} != 0",
    "{C} % {N} < {N} - 100",
    "({C} - t) / 7 < n / 7",
    "{C} / {N} == t / {N}",
    "{C} / n == t / n",
    "({C} - t) * 1000 < n * 1000",
    "{C} >> {B} == t >> {B}",
    "({C} >> 3) - (t >> 3) < n >> 3",
    "(({C} ^ t) & 1ull << {B}) == 0",
    "({C} & ~((1ull << {B}) - 1)) <= t",
    "({C} & ((1ull << {B}) - 1)) > 40",
    "({C} | ((1ull << {B}) - 1)) == (t | ((1ull << {B}) - 1))",
    "(now = {C}, sum += now - last, last = now, sum < n)",
    "(now = {C}, sum += (uint32_t)(now - last), last = now, sum < n)",
]
_OTHER_TESTS = [
    "(now = {C}, sum += (uint16_t)(now - last), last = now, sum < n)",
    "({C} * {C} & 0xFFF0) != 0",
    "({C} & 0x5050) != 0x5050",
    "(int8_t){C} / 3 != -40",
    "++sum < n",
    "(uint16_t)++sum != 0x1234",
    "1",
]
# Each holds once in about K iterations.
RARE_TESTS = [
    "a++ % {K} == 0",
    "w++ % {K} == 0",
    "(uint32_t)a++ % {K} == 0",
    "++w == {K} && !(w = 0)",
    "--w < 0 && (w = {K})",
]
_FLAGS = ["!p[0]", "!fetch(p)", "!event()", "!__atomic_load_n(p, __ATOMIC_ACQUIRE)", "!p[a & 1]"]
_BODIES = [
    "a++;",
    "a += 0x123456789abcdef;",
    "a -= n;",
    "w += 0x1000003;",
    "h--;",
    "b += 3;",
    "p[2]++;",
    "p[2] = ++a;",
    "p[3] = {C};",
    "p[3] = 1;",
    "p[3] = 1; p[3] = 0;",
    "((volatile uint16_t *)p)[9] += 7;",
    "__atomic_fetch_add(p + 4, 1, __ATOMIC_RELAXED);",
    "a += __atomic_fetch_or(p + 4, 2, __ATOMIC_RELAXED);",
    "w = a; a = {C};",
    "a += {C} & 1;",
    "a += w++;",
    "a = a * 3 + 1;",
    "a ^= 1;",
    "if (++w % 64 == 0) a++;",
    "if (++w == 100) {{ w = 0; p[2]++; }}",
    "if (p[b & 3] == 7) break; if (++b >= 3) b = 0;",
    "a += (uint8_t)++p[2];",
    "if ({C} - t > n / 2) a++;",
    "if ({C} >= next) {{ next += n / 40 + 1; a++; }}",
    "__dpa_thread_system_fence();",
    "NAP(CYCLES, 900);",
    "NAP(TIME, 3) w++;",
    "for (volatile int i = 0; i < 30; i++);",
]


def rarely(rare_test, period, test):
    """A test that is made only now and then."""
    return f"(!({rare_test.replace('{K}', str(period))}) || {test})"


def kernel(name, test, body="", *, clock, ticks):
    source = """
__dpa_rpc__ uint64_t {name}(volatile uint64_t *p, uint64_t n)
{{
    uint64_t t = {C}, now, last = t, next = t, sum = 0, a = 0;
    int32_t w = 0; uint16_t h = 0; uint8_t b = 0;
    while (TEST) {{ BODY }}
    p[5] = a + sum + next; p[6] = w; p[7] = h << 8 | b;
    return {C} - t;
}}
"""
    source = source.replace("TEST", test).replace("BODY", body)
    return source.format(name=name, C=clock, N=ticks, B=ticks.bit_length())


def random_kernel(name, random):
    """Its source and its argument."""
    clock = random.choice(["CYCLES", "CYCLES", "TIME", "TIME", "INSTRUCTIONS"])
    ticks = random.randrange(101, 400) if clock == "TIME" else random.randrange(5000, 30_000)
    tests = [random.choice(CLOCK_TESTS + _OTHER_TESTS)]
    if random.random() < 0.5:
        tests = [random.choice(_FLAGS), *tests[: random.randrange(2)]]
    body = " ".join(random.choices(_BODIES, k=random.randrange(3)))
    return kernel(name, " && ".join(tests), body, clock=clock, ticks=ticks), ticks


def random_rare_kernel(name, random):
    """A poll that reads the clock only now and then. Its source and its argument."""
    rare_test, period = random.choice(RARE_TESTS), random.choice([4, 10, 16, 64, 100, 256])
    test = rarely(rare_test, period, random.choice(CLOCK_TESTS[:2]))
    body = random.choice(["", "", "", "h--;", random.choice(_BODIES)])
    ticks = random.randrange(600_000, 2_400_000)
    test = f"{random.choice(_FLAGS)} && {test}"
    return kernel(name, test, body, clock="CYCLES", ticks=ticks), ticks


class Device(hooks.Platform):
    """One sync event, and counters that have been running for `age` instructions."""

    value = 0

    def __init__(self, age, timer=(1, 450)):
        rate, divisor = timer
        self.counters = {
            hooks.CYCLE: hooks.Counter(4 * age, 4, 1),
            hooks.TIME: hooks.Counter(rate * age, rate, divisor),
        }

    def call(self, name):
        hart = self.hart
        hart.no_effect(self, 2)
        hart.store(hart.x[11], 8, self.value)

    def counter(self, csr):
        return self.counters[csr]


class Run:
    def __init__(self, image, name, argument, device, **options):
        self.coverage = Coverage()
        self.hart = hart = new_hart(code_of(image), device, coverage=self.coverage, **options)
        self.memory = hart.space.allocate(64).base
        hart.fill(self.memory, 0, 64)
        hart.start(image.functions[name], hart.actor, [self.memory, argument])

    def set_flags(self):
        self.hart.platform.value = 1
        self.hart.write(self.memory, (1).to_bytes(8, "little") * 2)

    def run_to(self, retired):
        """With no skipping."""
        hart = self.hart
        while hart.retired < retired:
            is_far = retired - hart.retired > 200
            stop = run_unwatched(hart, retired - hart.retired - 200) if is_far else step(hart)
            assert stop is not hooks.TRAPPED
            if stop is hooks.RETURNED:
                break

    def state(self):
        hart = self.hart
        stack = bytes(hart.stack.view(hart.stack.end - 256, 256))
        return hart.retired, hart.next_pc, hart.read(self.memory, 64), stack
