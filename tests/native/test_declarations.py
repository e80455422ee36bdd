"""The package's declarations, held against the published facts."""

import re

from doca_py._driver import declarations
from doca_py._driver.constants import CONSTANTS
from doca_py._driver.interface import SINCE
from tests.sdk import facts
from tests.sdk.abi import Abi
from tests.sdk.variants import RELEASES

ABIS = [Abi(name) for name in RELEASES]
FUNCTIONS = {name: each for abi in ABIS for name, each in abi.functions.items()}


def shape(result, function):
    types = [result, *(parameter.type for parameter in function.parameters)]
    return [each.replace(" *", "*") for each in types], function.variadic


def test_every_prototype_is_a_published_one():
    declared = {name: shape(each.result, each) for name, each in declarations.functions().items()}
    assert declared == {name: shape(FUNCTIONS[name].returns, FUNCTIONS[name]) for name in declared}


def test_parameters_have_their_published_names():
    """Two parameters of one type can change places without a compiler noticing."""
    for name, function in declarations.functions().items():
        expected = [each.name for each in FUNCTIONS[name].parameters]
        assert [each.name for each in function.parameters] == expected, name


def test_every_callback_is_a_published_one():
    for name, callback in declarations.callbacks().items():
        published = ABIS[-1].callbacks[name].parameters
        assert [(each.type, each.name) for each in callback.parameters] == list(published)


def test_ownership_is_marked_where_the_names_suggest_it():
    """The test SDK follows the marks, so it would not notice a missing one."""
    for name, function in declarations.functions().items():
        marks = {*function.marks, *(mark for each in function.parameters for mark in each.marks)}
        if re.search(r"_(destroy|close|free)$", name) and not re.search("mem_free|dev_free", name):
            assert "RELEASED" in marks, name
        if re.search(r"_(create|alloc_init|allocate_init)$", name) and "coredump" not in name:
            assert "NEW" in marks, name
        assert ("ALIAS" in marks) == name.endswith(("_as_ctx", "_as_task")), name
        for parameter in function.parameters:
            assert parameter.type not in declarations.callbacks() or "KEPT" in parameter.marks, name


def test_all_of_doca_dpa_h_is_bound():
    published = {name for name, each in FUNCTIONS.items() if each.header == "doca_dpa.h"}
    # That one is in 3.0 alone.
    assert published - set(declarations.functions()) == {"doca_dpa_get_uar_id"}


def test_what_some_release_lacks_is_marked_optional():
    for name, function in declarations.functions().items():
        if not all(name in abi.functions for abi in ABIS):
            assert "OPTIONAL" in function.marks, name


def test_the_releases_whose_headers_are_public_lack_just_what_is_marked():
    for release, number in (("2.10", (2, 10)), ("3.0", (3, 0))):
        lacking = declarations.functions().keys() - Abi(release).functions.keys()
        assert {name for name, first in SINCE.items() if number < first} == lacking


def test_every_constant_has_its_published_value():
    published = ABIS[-1].published | facts.device_constants("3.6")
    published["FLEXIO_CURRENT_VERSION"] = 0x19010000
    assert {name: published.get(name) for name in CONSTANTS} == CONSTANTS


def test_every_struct_member_is_a_published_one():
    for topic in declarations.topics():
        for struct, members in topic.structs.items():
            published = ABIS[-1].structs[struct.split()[1]]
            assert {(m.name, m.type) for m in members} <= {(f.name, f.type) for f in published}
