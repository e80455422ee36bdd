"""The finding codes, their page and their tests keep step."""

import re
from pathlib import Path

from doca_py._fake.report.catalogue import RULES
from tests.fake.report import findings_page

TESTS = Path(__file__).parents[1]


def test_the_page_is_up_to_date():
    assert findings_page.PAGE.read_text() == findings_page.render(), findings_page.__doc__


def test_the_introduction_names_only_real_codes():
    assert set(re.findall(r"`([a-z]+(?:-[a-z]+)+)`", findings_page.INTRODUCTION)) <= RULES.keys()


def test_each_rule_names_its_evidence():
    kinds = {rule.evidence.split()[0].strip(":,;") for rule in RULES.values()}
    assert kinds == {"documented", "observed", "reported", "assumed"}


def test_each_code_is_expected_by_some_test():
    tests = "".join(path.read_text() for path in TESTS.rglob("test_*.py"))
    assert [code for code in RULES if f'"{code}"' not in tests] == []
