"""Reports what would go wrong with the real libraries, so that the run fails."""

import os
import sys


def report(subject, problem):
    test = os.environ.get("PYTEST_CURRENT_TEST", " ".join(sys.argv))
    line = f"{subject}: {problem} [{test}]\n"
    os.write(2, f"test SDK: {line}".encode())
    if path := os.environ.get("TEST_SDK_MISUSE"):
        with open(path, "a") as file:
            file.write(line)


def report_hazard(name, problem):
    """The same for a hazard that a test may provoke on purpose, by naming it in TEST_SDK_ALLOW."""
    if name not in os.environ.get("TEST_SDK_ALLOW", "").split(","):
        report(name, problem)
