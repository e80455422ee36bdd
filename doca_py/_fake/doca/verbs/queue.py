"""What a queue pair and a shared receive queue have in common: a context, rings and receives."""

from __future__ import annotations

from doca_py._fake.abi.objects import HostObject
from doca_py._fake.abi.status import require, require_range
from doca_py._fake.checks.race_objects import QueuePosters
from doca_py._fake.doca.core.dpa import Context, Member
from doca_py._fake.doca.verbs.attributes import MAX_REQUESTS, MAX_SGES, Settings
from doca_py._fake.doca.verbs.domains import VerbsContext, domain_of
from doca_py._fake.doca.verbs.rings import Umem
from doca_py._fake.hw.activation import Activation
from doca_py._fake.hw.net.rc import ReceiveQueue
from doca_py._fake.report.rule import Fault
from doca_py._fake.report.words import counted

SGE_SIZE = 16
_RINGS = ("external_umem", "external_dbr_umem")
_DOORBELL_RECORD_SIZE = 8
_FIRST_NUMBER = 0x100


class VerbsQueue(Member):
    """A subclass checks its own settings first, since a failure after this would leave a trace."""

    receives: ReceiveQueue

    def __init__(
        self, verbs: VerbsContext, settings: Settings, ring_size: int, *parents: HostObject
    ) -> None:
        context, pd = _context(settings), settings["pd"]
        function = verbs.ibv.function
        context.require_on(function)
        same = not pd or pd.ibv.context.function == function
        require(same, "INVALID_VALUE", f"{pd} is on another device than {verbs}")
        for parent in parents:
            if isinstance(parent, Member):
                context.require_related(parent)
        self._rings: list[Umem] = [settings[name] for name in _RINGS if settings[name]]
        for ring, name, size in zip(
            self._rings, _RINGS, (ring_size, _DOORBELL_RECORD_SIZE), strict=False
        ):
            room = ring.size - settings[f"{name}_offset"]
            require(room >= size, "INVALID_VALUE", f"{name} has {room} bytes, and needs {size}")
        super().__init__(context, verbs, *parents, *([pd] if pd else []))
        self.function = function
        self.domain = pd.ibv if pd else domain_of(context.device)
        self.wire_number = _FIRST_NUMBER + self.number
        self.receive_sges: int = settings["receive_max_sges"]
        self.last_post: dict[str, tuple[Activation, int]] = {}
        """For each direction with uncommitted work: who posted last, after how many fences."""
        self._posters = {"send": QueuePosters(self), "recv": QueuePosters(self)}

    def note_post(self, caller: Activation, direction: str) -> None:
        """Call it before the post, which orders what the caller has done before the work."""
        self._posters[direction].read(caller)
        self.last_post[direction] = caller, caller.write_backs

    def handle_in(self, context: Context) -> int:
        context.require_related(self)
        return self.handle()

    def check_use(self, caller: Activation) -> None:
        super().check_use(caller)
        for ring in self._rings:
            if not ring.alive or ring.region.freed:
                message = f"the rings of {self} were in {ring.with_origin()}, which is gone"
                hint = "keep the umems and their memory for as long as kernels use the queue"
                raise Fault("use-after-free", message, hint=hint)

    def wait_failed(self) -> None:
        receives = self.receives
        if receives.owner is self and receives.uncommitted:
            count, last = len(receives.uncommitted), receives.uncommitted[-1]
            message = f"{self} has {counted(count, 'receive')} posted and never committed"
            self.card.reporter.warn("verbs-not-committed", message, last.site)
        receives.explain_to(self.card)


def depth(settings: Settings, name: str, sges: str) -> int:
    """The number of requests that a queue holds, which is a power of two or none."""
    count: int = settings[name]
    require_range(name, count, 0, MAX_REQUESTS)
    require_range(sges, settings[sges], min(count, 1), MAX_SGES)
    return power_of_two(count)


def power_of_two(count: int) -> int:
    return count and 1 << (count - 1).bit_length()


def _context(settings: Settings) -> Context:
    context: Context = settings["dpa"]
    by_hand = [settings[name] for name in (*_RINGS, "external_uar") if settings[name]]
    on_dpa = settings["external_datapath_en"] and (context or by_hand)
    needs = "external_datapath_en, and either set_dpa or rings in the heap"
    require(on_dpa, "NOT_SUPPORTED", f"the fake has verbs only on the DPA, which needs {needs}")
    if context:
        require(not by_hand, "INVALID_VALUE", "set_dpa excludes an external umem or UAR")
    else:
        for name in (*_RINGS, "external_uar", "pd"):
            is_missing = name in settings.ALLOWED and not settings[name]
            require(not is_missing, "INVALID_VALUE", f"without set_dpa, {name} must be set")
        context = by_hand[-1].context
        related = all(part.context.base is context.base for part in by_hand)
        require(related, "INVALID_VALUE", "the umems and the UAR are of different contexts")
    context.working()
    return context
