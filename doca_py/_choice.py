"""Chooses a backend and opens its runtime. A card that is unusable is an error, not a fake."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any, Literal, get_args

from doca_py._arguments import one_of
from doca_py._errors import ArgumentTypeError, BackendError, DocaError
from doca_py._native.cards import Card, find_cards, without_dpa
from doca_py._runtime.interface import Runtime
from doca_py._script import warn

Backend = Literal["native", "fake"]


def open_runtime(
    backend: str | None, timeout: float, fake_options: Mapping[str, Any], *, needs_dpa: bool = True
) -> Runtime:
    """The runtime of `backend`, else that of DOCA_PY_BACKEND, else of the card if there is one.

    If `needs_dpa` is false, "native" also opens without a DPA: such a host can export memory.
    """
    if backend == "native" and fake_options:
        raise ArgumentTypeError(f"the native backend does not take {_listed(fake_options)}")
    chosen = _named_backend(backend)
    runtime = None
    if chosen == "native":
        runtime = _open_native(timeout, find_cards(), needs_dpa=needs_dpa)
    elif chosen is None:
        runtime = _open_card_if_any(timeout)
    if runtime is None:
        from doca_py._fake.runtime import open_fake

        return open_fake(timeout, **fake_options)
    if fake_options:
        cure = "Pass backend='fake' to run on the fake."
        warn(f"Running on the card, which ignores {_listed(fake_options)}. {cure}")
    return runtime


def _named_backend(backend: str | None) -> str | None:
    source = "backend"
    if backend is None:
        source = "DOCA_PY_BACKEND"
        backend = os.environ.get(source, "").strip().lower() or None
    return None if backend is None else one_of(backend, get_args(Backend), source)


def _open_card_if_any(timeout: float) -> Runtime | None:
    cards = find_cards()
    if not cards:
        return None
    try:
        return _open_native(timeout, cards)
    except BackendError as error:
        if certain := [card for card in cards if card.model.has_dpa]:
            raise BackendError(
                f"this machine has a {certain[0]}, but {error}\n"
                "To use the fake all the same, pass backend='fake' or set DOCA_PY_BACKEND=fake."
            ) from None
        if reason := without_dpa(cards) or _unusable_sdk(cards, error):
            warn(f"Using the fake. {reason}")
        return None


def _unusable_sdk(cards: list[Card], error: BackendError) -> str:
    """The reason to warn of, if an SDK is installed and fails on a card that may have a DPA."""
    from doca_py._program.dpacc.sdk import STAND_IN, package_version

    if isinstance(error, _NoDpa) or STAND_IN in str(error) or package_version("doca-dpa") is None:
        return ""
    return f"The {cards[0]} may have a DPA, but {error}"


class _NoDpa(BackendError):
    """The SDK works, and finds no DPA."""


def _open_native(timeout: float, cards: list[Card], *, needs_dpa: bool = True) -> Runtime:
    from doca_py._native.runtime import NativeRuntime

    hint = " ".join(filter(None, [without_dpa(cards), "`doca-py doctor` tells more."]))
    try:
        runtime = NativeRuntime(timeout)
        if not needs_dpa or runtime.capable_devices():
            return runtime
    except (BackendError, DocaError) as error:
        raise BackendError(f"the native backend is unusable: {error}\n{hint}") from None
    runtime.close()
    raise _NoDpa(f"DOCA finds no device with a DPA. {hint}")


def _listed(fake_options: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}=" for name in fake_options)
