"""What is published about the SDK's interface, from the tables in facts/.

Nothing here comes from the package's own declarations, so that the two can disagree.
"""

import re
from collections import namedtuple
from pathlib import Path

Parameter = namedtuple("Parameter", "type name")
Function = namedtuple("Function", "name header library returns parameters variadic")
Callback = namedtuple("Callback", "name header parameters")
Constant = namedtuple("Constant", "name header enum value")
Field = namedtuple("Field", "struct header offset type name")
Typedef = namedtuple("Typedef", "name header type")


def _ordinal(version):
    return tuple(map(int, version.split(".")[:2]))


def _table(name):
    """The rows of every table of this name. A folder holds those of one part of the SDK."""
    for path in sorted((Path(__file__).parent / "facts").rglob(name)):
        head, *lines = path.read_text().splitlines()
        for line in lines:
            yield dict(zip(head.split("\t"), line.split("\t"), strict=True))


def _rows(table, version):
    """The rows of a table that hold for one DOCA version."""
    for row in _table(table):
        since, until = row.pop("since", "0.0"), row.pop("until", "-")
        if _ordinal(since) <= _ordinal(version) and (
            until == "-" or _ordinal(version) <= _ordinal(until)
        ):
            yield row


def parse_parameters(text):
    """A C parameter list as its named parameters, and whether it ends in an ellipsis."""
    declared = [part for part in text.split(", ") if part not in ("void", "...")]
    matches = [re.fullmatch(r"(.*?) ?(\w+)", part) for part in declared]
    return tuple(Parameter(*match.groups()) for match in matches), text.endswith("...")


def functions(version):
    found = {}
    for row in _rows("functions.tsv", version):
        row["parameters"], row["variadic"] = parse_parameters(row["parameters"])
        found[row["name"]] = Function(**row)
    return found


def headers():
    """The header of every host function of any version."""
    return {row["name"]: row["header"] for row in _table("functions.tsv")}


def callbacks(version):
    """The typedefs of function pointers. None of them returns anything."""
    return {
        row["name"]: Callback(**row | {"parameters": parse_parameters(row["parameters"])[0]})
        for row in _rows("callbacks.tsv", version)
    }


def constants(version):
    return [
        Constant(**row | {"value": int(row["value"])}) for row in _rows("constants.tsv", version)
    ]


def fields(version):
    """Struct members with their LP64 offsets. Equal offsets mean an anonymous union."""
    return [Field(**row | {"offset": int(row["offset"])}) for row in _rows("fields.tsv", version)]


def typedefs(version):
    return [Typedef(**row) for row in _rows("typedefs.tsv", version)]


def device_functions(version):
    """The functions that kernels may call, each with the archive that defines it."""
    return {row["name"]: row["library"] for row in _rows("device_functions.tsv", version)}


def device_constants(version):
    return {row["name"]: int(row["value"]) for row in _rows("device_constants.tsv", version)}
