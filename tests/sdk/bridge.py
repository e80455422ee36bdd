"""The Python end of the SDK's libraries. c/rig.c starts it at the first call that needs it."""

import contextlib
import ctypes
import threading
import traceback
from collections import defaultdict

from doca_py._driver import declarations
from doca_py._errors import BackendError, DocaError
from doca_py._fake.capi.bridge.bridge import Bridge
from doca_py._fake.capi.bridge.caller import Misuse
from tests.sdk.abi import Abi
from tests.sdk.apps import Apps
from tests.sdk.caller import LocalCaller
from tests.sdk.card import Card
from tests.sdk.misuse import report

# rdma-core is thread safe, and a device is only named by the calls that take it.
_SHARED = ("ibv_", "mlx5dv_", "doca_dev")


class _Request(ctypes.Structure):
    _fields_ = (
        ("function", ctypes.c_char_p),
        ("words", ctypes.POINTER(ctypes.c_uint64)),
        ("result", ctypes.c_uint64),
        ("error", ctypes.c_int),
    )


class UnkindBridge(Bridge):
    def __init__(self, rig, release):
        abi = Abi(release)
        self.card = Card(abi)
        super().__init__(abi, LocalCaller(rig), Apps(rig, self.card.runtime))
        self.callback = ctypes.CFUNCTYPE(None, ctypes.POINTER(_Request))(self._serve)
        self._lock = threading.Lock()
        self._users = defaultdict(list)
        """For each pointer, the thread and the function of each call that is in progress on it."""

    def invoke(self, call):
        with self._exclusively(call.changed, call.function.name):
            return getattr(self.card, call.function.name)(*call.inputs)

    def report(self, function, error):
        if isinstance(error, Misuse):
            report(function.name, error)
        elif not isinstance(error, DocaError):
            self.card.log_error(str(error))
        elif function.name.startswith("doca") and "_supported" not in function.name:
            self.card.log_error(str(error).splitlines()[0])

    def _serve(self, pointer):
        request = pointer.contents
        function = self.abi.functions[request.function.decode()]
        try:
            if declared := declarations.functions().get(function.name):
                outcome = self.call(declared, request.words)
            else:
                self.report(function, BackendError(f"doca_py does not declare {function.name}"))
                outcome = self.failed(function.name, function.returns, "DOCA_ERROR_NOT_SUPPORTED")
        except BaseException:
            report(function.name, traceback.format_exc())
            outcome = self.failed(function.name, function.returns, "DOCA_ERROR_UNEXPECTED")
        finally:
            self.card.report_findings()
        request.result, request.error = outcome

    @contextlib.contextmanager
    def _exclusively(self, pointers, function):
        """Refuse other threads meanwhile. The same thread may come back in, from a callback."""
        pointers = {each.original for each in pointers if not each.kind.startswith(_SHARED)}
        thread = threading.get_ident()
        with self._lock:
            for pointer in pointers:
                for other, inside in self._users.get(pointer, ()):
                    if other != thread:
                        raise Misuse(f"another thread is in {inside} on this {pointer.kind}")
            for pointer in pointers:
                self._users[pointer].append((thread, function))
        try:
            yield
        finally:
            with self._lock:
                for pointer in pointers:
                    self._users[pointer].pop()
                    if not self._users[pointer]:
                        del self._users[pointer]


current = None
_connecting = threading.Lock()


def connect(rig_path, release):
    global current
    with _connecting:
        if current is None:
            rig = ctypes.CDLL(rig_path)
            current = UnkindBridge(rig, release)
            rig.rig_connect(current.callback)
