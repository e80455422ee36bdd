"""What Python is given for a C value, as a result or as the argument of a callback."""

from __future__ import annotations

import os
from typing import Any

from doca_py._driver.declarations import USER_DATA


def python_value(ffi: Any, value: Any) -> Any:
    if isinstance(value, int):
        return value
    kind = ffi.typeof(value)
    if kind.cname == USER_DATA:
        return value.u64
    if kind.kind == "struct":
        return {name: getattr(value, name) for name, _ in kind.fields}
    if not value:
        return None
    return os.fsdecode(ffi.string(value)) if kind.cname == "char *" else value
