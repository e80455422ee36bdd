"""Findings about C host programs."""

from doca_py._fake.report.rule import Rule

RULES = (
    Rule(
        "host-bad-pointer",
        "warning",
        "A C host passes an object that it has destroyed, one of another kind, or a function that "
        "is not a kernel. The call fails.",
        "pass what the call that created the object returned, and only until it is destroyed",
        "assumed: the real libraries use such a pointer without checking it",
    ),
    Rule(
        "host-not-modelled",
        "warning",
        "A C host calls a function that the stand-in SDK declares and the fake does not model. "
        "The call fails as not supported.",
        "run this part of the program on a card; if it copes with the failure, silence this code",
        "documented: a card has the function, so the program may take another path there",
    ),
)
