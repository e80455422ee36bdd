"""An app's attributes, from a dict or from the YAML file that dpa-app-attributes2blob reads."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from doca_py._errors import ArgumentTypeError, ArgumentValueError, BuildError
from doca_py._program.building import limits
from doca_py._program.building.forking import NO_FORK
from doca_py._program.building.inputs import Attributes, check_path, is_identifier
from doca_py._program.building.warn import show_warning

if TYPE_CHECKING:
    from yaml import Node

_NOTIFICATIONS = "Generating_Empty_CQE"
DEFAULT_ATTRIBUTES: Attributes = {_NOTIFICATIONS: True}

_FEATURE_LIST = "Feature_list"
_EXAMPLE = f"It should look like this:\n{_FEATURE_LIST}:\n  {_NOTIFICATIONS}: true"
_NULL = "tag:yaml.org,2002:null"
_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class AttributesFile(NamedTuple):
    path: str
    content: bytes
    features: Attributes
    other_keys: str
    """What it holds beside `Feature_list`, as YAML. The whole schema is not published."""


def check_attributes(given: Any) -> tuple[Attributes, AttributesFile | None]:
    """The app's features, and the file that they came from. Only a dict gets our default."""
    if isinstance(given, str | bytes | os.PathLike):
        file = _read(given)
        return {_NOTIFICATIONS: False, **file.features}, file
    if given is not None and not isinstance(given, Mapping):
        raise ArgumentTypeError(
            f"attributes must be a dict or the path of a YAML file, not {type(given).__name__}"
        )
    for name, value in (given or {}).items():
        if not isinstance(name, str) or not is_identifier(name):
            raise ArgumentValueError(f"{name!r} is not the name of an attribute")
        if not isinstance(value, int):
            raise ArgumentTypeError(
                f"the attribute {name} must be a bool or an int, not {type(value).__name__}"
            )
    return {**DEFAULT_ATTRIBUTES, **(given or {})}, None


def as_yaml(attributes: Attributes, file: AttributesFile | None) -> str:
    """The input for NVIDIA's tool, in the one form that NVIDIA's own files have."""
    listed = file.features if file else attributes
    lines = "".join(f"  {name}: {str(value).lower()}\n" for name, value in listed.items())
    return f"{_FEATURE_LIST}:\n{lines}{file.other_keys if file else ''}"


def warn_of_lost_features(who: str, attributes: Attributes, file: AttributesFile | None) -> None:
    """For a toolchain that takes no attributes: name those that differ from the default."""
    listed = file.features if file else attributes
    if lost := [name for name, value in listed.items() if DEFAULT_ATTRIBUTES.get(name) != value]:
        show_warning(f"{who} has no dpa-app-attributes2blob, so it cannot set {', '.join(lost)}")


def _read(given: Any) -> AttributesFile:
    with NO_FORK:
        import json

        import yaml

    if isinstance(given, str) and "\n" in given:
        raise ArgumentValueError("attributes takes the path of a YAML file, not its text")
    path = check_path(given, "attributes")
    content = _content(path)
    text = content.decode(json.detect_encoding(content), errors="replace")
    # YAML indents only with spaces. Editors use tabs, and web pages no-break spaces.
    text = text.expandtabs().replace("\N{NO-BREAK SPACE}", " ")
    try:
        documents = [d for d in yaml.compose_all(text, yaml.SafeLoader) if d.tag != _NULL]
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        raise _error(path, line, f"not valid YAML: {error.problem}") from None
    except (yaml.YAMLError, RecursionError):
        raise _error(path, None, "not a YAML file; give the YAML, and not its blob") from None
    if len(documents) > 1:
        raise _error(path, _line(documents[1]), "a second YAML document starts here")
    entries = documents[0].value if documents and isinstance(documents[0], yaml.MappingNode) else []
    lists = [value for key, value in entries if key.value == _FEATURE_LIST]
    if not lists:
        raise _error(path, None, f"the file has no {_FEATURE_LIST}")
    features: dict[str, int] = {}
    for key, value in (entry for node in lists for entry in _entries(path, node)):
        if key.id != "scalar" or not is_identifier(key.value):
            raise _error(path, _line(key), "expected a feature's name, a colon and a space")
        setting = True if value is None else _setting(path, key, value)
        if features.setdefault(key.value, setting) != setting:
            raise _error(path, _line(key), f"{key.value} is set twice, to different values")
    others = [(key, value) for key, value in entries if key.value != _FEATURE_LIST]
    for key, _ in others:
        if key.value == _NOTIFICATIONS:
            raise _error(path, _line(key), f"{key.value} must be indented under {_FEATURE_LIST}")
    rest = yaml.MappingNode("tag:yaml.org,2002:map", others, flow_style=False)
    return AttributesFile(path, content, features, yaml.serialize(rest) if others else "")


def _content(path: str) -> bytes:
    if not os.path.isfile(path):
        problem = "not a regular file" if os.path.exists(path) else "no such attributes file"
        raise BuildError(f"{path}: {problem}", file=path)
    try:
        with open(path, "rb") as file:
            content = file.read(limits.MAX_ATTRIBUTES_BYTES + 1)
    except OSError as error:
        raise BuildError(f"{path}: {error.strerror}", file=path) from None
    if len(content) > limits.MAX_ATTRIBUTES_BYTES:
        limit = f"{limits.MAX_ATTRIBUTES_BYTES >> 10} KiB"
        raise BuildError(f"{path}: past the limit of {limit} for an attributes file", file=path)
    return content


def _entries(path: str, node: Any) -> Iterator[tuple[Any, Any]]:
    """The name and the value of each feature, from a map or a list. A bare name has no value."""
    if node.id == "scalar" and node.tag != _NULL:
        raise _error(path, _line(node), "expected a feature's name, a colon and a space")
    for item in node.value if node.id == "sequence" else [node]:
        if item.id == "mapping":
            yield from item.value
        elif item.tag != _NULL:
            yield item, None


def _setting(path: str, key: Node, value: Node) -> int:
    text = value.value.lower() if isinstance(value.value, str) else ""
    if text in _BOOLEANS:
        return _BOOLEANS[text]
    try:
        return int(text, 0)
    except ValueError:
        raise _error(path, _line(key), f"{key.value} must be true or false") from None


def _line(node: Node) -> int:
    return int(node.start_mark.line) + 1


def _error(path: str, line: int | None, problem: str) -> BuildError:
    place = f"{path}:{line}" if line else path
    return BuildError(f"{place}: {problem}. {_EXAMPLE}", file=path, line=line)
