"""The FlexIO library's own settings, and its list of apps."""

from __future__ import annotations

from collections.abc import Sequence

from doca_py._driver.constants import CONSTANTS
from doca_py._driver.interface import Attributes, Handle, HostBuffer
from doca_py._fake.abi.app import App, kernel_of
from doca_py._fake.abi.host_calls import HostCalls, flexio_version
from doca_py._fake.abi.status import given, host_bytes, require, require_range
from doca_py._fake.ibverbs import VerbsContext

_MODEL = CONSTANTS["FLEXIO_HW_MODEL_BF3"]
_LATEST = 0xFFFF_FFFF


class AppCalls(HostCalls):
    _flexio_log_level = CONSTANTS["FLEXIO_LOG_LVL_ERR"]
    flexio_hw_model_id_get = VerbsContext.constant(_MODEL)

    def flexio_log_lvl_set(self, lvl: int) -> int:
        previous, self._flexio_log_level = self._flexio_log_level, lvl
        return previous

    def flexio_version_set(self, version: int) -> None:
        own = flexio_version(self._card.release.flexio)
        version = own if version == _LATEST else version
        require_range("the version", version, 0, own)
        self._set_flexio_version(version)

    def flexio_app_get_list(self) -> Sequence[Handle]:
        return list(self._runtime.apps.values())

    def flexio_app_list_free(self, apps_list: Sequence[Handle]) -> None:
        for app in apps_list:
            App.of(app)

    def flexio_app_get(self, fattr: Attributes | None) -> Handle:
        wanted = given(fattr)
        name, model = wanted.get("app_name"), wanted.get("hw_model_id", 0)
        if model == CONSTANTS["FLEXIO_HW_MODEL_DEF"]:
            VerbsContext.of(wanted.get("ibv_ctx"))
        else:
            require(model == _MODEL, "NOT_FOUND", "the fake builds only for BlueField-3")
        require(name in self._runtime.apps, "NOT_FOUND", f"no app is named {name!r}")
        return self._runtime.apps[str(name)]

    def flexio_func_get_register_info(
        self, app: Handle, host_stub_func_addr: Handle
    ) -> tuple[int, str, str, int, Handle, int, int]:
        """The fake has no routines that pack and unpack, so it gives none."""
        function = kernel_of(App.of(app).image, host_stub_func_addr)
        return 1, function.name, "", function.packed_size, None, function.address, 0

    def flexio_app_get_elf(self, app: Handle, bin_buff: HostBuffer, bin_size: int) -> None:
        elf = App.of(app).image.elf
        require(bin_size >= len(elf), "INVALID_VALUE", f"the ELF has {len(elf)} bytes")
        host_bytes(bin_buff, len(elf), writable=True)[:] = elf

    def flexio_app_get_name(self, app: Handle) -> str:
        return App.of(app).app_name

    def flexio_app_get_elf_size(self, app: Handle) -> int:
        return len(App.of(app).image.elf)
