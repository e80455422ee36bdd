"""Runs Python callables as the SDK's callbacks.

The cffi module has one C function, an entry point, for each callback parameter in the
declarations. When the SDK calls it, it looks up the callable that was given for that `doca_ctx`.
"""

from __future__ import annotations

import logging
import threading
from typing import Any

from doca_py._driver import declarations
from doca_py._driver.declarations import Function, Parameter
from doca_py._driver.interface import Handle
from doca_py._native import kept
from doca_py._native.ffi.module import Module

_LOGGER = logging.getLogger("doca_py")


class _Parked(threading.local):
    errors: list[BaseException] | None = None
    """What callbacks have raised during the thread's innermost C call."""


_parked = _Parked()


class RaiseAfterwards:
    """Surrounds a C call. An exception cannot pass through C, so it is raised when C returns."""

    def __enter__(self) -> None:
        self._outer, _parked.errors = _parked.errors, []

    def __exit__(self, *_: object) -> None:
        errors, _parked.errors = _parked.errors, self._outer
        if errors:
            raise errors[0]


def entry_points(function: Function, module: Module) -> dict[str, Any]:
    """The C function to pass for each callback parameter, by the parameter's name."""
    return {
        parameter.name: _attach(function, parameter, module)
        for parameter in function.parameters
        if parameter.type in declarations.callbacks()
    }


def _attach(function: Function, parameter: Parameter, module: Module) -> Any:
    ffi, lib = module.ffi, module.lib
    types = [each.type for each in declarations.callbacks()[parameter.type].parameters]
    position, handle_type = next(each for each in enumerate(types) if each[1].endswith("*"))
    as_task = None if handle_type == "struct doca_ctx *" else _alias_function(handle_type)

    def context_of(handle: Handle) -> Handle:
        return lib.doca_task_get_ctx(getattr(lib, as_task)(handle)) if as_task else handle

    def run(*arguments: Any) -> None:
        callback = kept.find(context_of(arguments[position]), (function.name, parameter.name))
        callback(*map(module.python_value, arguments))

    name = function.entry_point(parameter)
    ffi.def_extern(name, onerror=_park)(run)
    return getattr(lib, name)


def _alias_function(handle_type: str) -> str:
    return next(
        name
        for name, function in declarations.functions().items()
        if "ALIAS" in function.marks and function.parameters[0].type == handle_type
    )


def _park(_kind: object, error: BaseException, traceback: Any) -> None:
    error = error.with_traceback(traceback)
    if _parked.errors == []:
        _parked.errors.append(error)
    else:
        _LOGGER.error("a callback failed, and no call can raise its error", exc_info=error)
