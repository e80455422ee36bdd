"""One release's interface: the published facts, varied if the release says so."""

from doca_py._fake.capi.bridge import abi
from doca_py._fake.capi.bridge.caller import Misuse
from tests.sdk import facts
from tests.sdk.variants import RELEASES, numbers

FLAG_ENUMS = (
    "doca_access_flag",
    "doca_task_submit_flag",
    "ibv_access_flags",
    "mlx5dv_dr_domain_sync_flags",
)
UNIONS = ("doca_data", "ibv_gid")
PADDING = 8
"""Bytes that a varied release puts in front of a struct's members. Callers must zero them."""

# Plain integers that hold values of an enum: the start of the function's name, and the parameter.
_ENUM_PARAMETERS = {
    ("doca_log", "level"): "doca_log_level",
    ("doca_mmap", "access_mask"): "doca_access_flag",
    ("doca_rdma", "permissions"): "doca_access_flag",
    ("doca_task", "flags"): "doca_task_submit_flag",
    ("doca_umem", "access_flags"): "doca_access_flag",
    ("flexio", "access"): "ibv_access_flags",
    ("ibv", "access"): "ibv_access_flags",
    ("mlx5dv_dr_domain_sync", "flags"): "mlx5dv_dr_domain_sync_flags",
}


def spell_tag(tag):
    return f"union {tag}" if tag in UNIONS else f"struct {tag}"


def _vary(constant):
    """Zero stays, because it means success, or the default in a zeroed struct."""
    if constant.enum == "-" or constant.value == 0:
        return constant
    if constant.enum in FLAG_ENUMS:
        return constant._replace(value=constant.value << 3)
    if constant.enum == "flexio_status":
        return constant._replace(value=-constant.value)
    return constant._replace(value=constant.value + 100)


class Abi(abi.Abi):
    def __init__(self, name):
        self.release = release = RELEASES[name]
        self.functions = facts.functions(name)
        self.callbacks = facts.callbacks(name)
        self.typedefs = {typedef.name: typedef for typedef in facts.typedefs(name)}
        published = facts.constants(name)
        self.published = {constant.name: constant.value for constant in published}
        self.constants = [_vary(each) if release.varied else each for each in published]
        self.values = {constant.name: constant.value for constant in self.constants}
        self.structs = {}
        fields = facts.fields(name)
        self._nested = {field.type.removeprefix("struct ") for field in fields}
        for field in fields:
            offset = field.offset + PADDING * self.is_padded(field.struct)
            self.structs.setdefault(field.struct, []).append(field._replace(offset=offset))
        self.aliases = {name: typedef.type for name, typedef in self.typedefs.items()}
        self.offsets = {
            spell_tag(tag): {field.name: field.offset for field in members}
            for tag, members in self.structs.items()
        }

    @property
    def flexio_version(self):
        major, minor, _ = numbers(self.release.flexio)
        return major << 24 | minor << 16

    def is_padded(self, struct):
        grows = struct.endswith("_attr") or struct in ("ibv_mr", "ibv_pd")
        return self.release.varied and grows and struct not in self._nested

    def check_struct(self, caller, base, address):
        if self.is_padded(base.partition(" ")[2]) and caller.read_integer(address, PADDING):
            raise Misuse(f"the caller did not zero the members of {base} that it does not know")

    def to_fake(self, function, parameter, base, value):
        enum = self.enum_of(function, parameter, base)
        try:
            return value if enum in (None, "doca_error") else self.to_published(enum, value)
        except ValueError as error:
            raise Misuse(f"{parameter}: {error}") from None

    def from_fake(self, base, value):
        kind, _, enum = base.partition(" ")
        return self.from_published(enum, value) if kind == "enum" else value

    def enum_of(self, function, parameter, base):
        """The enum whose values a parameter or a member holds, if there is one."""
        for (prefix, name), enum in _ENUM_PARAMETERS.items():
            if name == parameter and function.startswith(prefix):
                return enum
        return base.removeprefix("enum ") if base.startswith("enum ") else None

    def to_published(self, enum, value):
        """This release's value as the published one. Raises ValueError if it has no such value."""
        known = {c.value: self.published[c.name] for c in self.constants if c.enum == enum}
        if enum in FLAG_ENUMS and not value & ~sum(known):
            return sum(published for bit, published in known.items() if value & bit)
        if value not in known:
            raise ValueError(f"{value} is not a value of enum {enum} in this release")
        return known[value]

    def from_published(self, enum, value):
        return next(
            c.value for c in self.constants if c.enum == enum and self.published[c.name] == value
        )
