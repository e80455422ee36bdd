"""The Python end of the SDK's libraries. c/rig.c starts it at the first call that needs it."""

import ctypes
import errno
import threading
import traceback

from doca_py._driver import declarations
from doca_py._errors import BackendError, DocaError
from tests.sdk.abi import Abi
from tests.sdk.apps import Apps
from tests.sdk.caller import Caller
from tests.sdk.calls import Call, Status
from tests.sdk.card import Card
from tests.sdk.handles import Handles
from tests.sdk.misuse import Misuse, report


class _Request(ctypes.Structure):
    _fields_ = (
        ("function", ctypes.c_char_p),
        ("words", ctypes.POINTER(ctypes.c_uint64)),
        ("result", ctypes.c_uint64),
        ("error", ctypes.c_int),
    )


class Bridge:
    def __init__(self, rig, release):
        self.abi = Abi(release)
        self.card = Card(self.abi)
        self.caller = Caller(rig)
        self.handles = Handles(self.caller)
        self.apps = Apps(rig, self.card.runtime)
        self.callback = ctypes.CFUNCTYPE(None, ctypes.POINTER(_Request))(self._serve)

    def _serve(self, pointer):
        request = pointer.contents
        function = self.abi.functions[request.function.decode()]
        try:
            request.result = self._call(function, request.words)
            return
        except Status as status:
            (failure,) = status.args
        except DocaError as error:
            failure = error.name
            if function.library.startswith("doca") and "_supported" not in function.name:
                self.card.log_error(str(error).splitlines()[0])
        except BackendError as error:
            failure = "DOCA_ERROR_NOT_SUPPORTED"
            self.card.log_error(str(error))
        except BaseException as error:
            report(function.name, error if isinstance(error, Misuse) else traceback.format_exc())
            failure = "DOCA_ERROR_UNEXPECTED"
        finally:
            self.card.report_findings()
        request.result, request.error = self._failed(function, failure)

    def _call(self, function, words):
        if function.name not in declarations.functions():
            raise BackendError(f"doca_py does not declare {function.name}")
        call = Call(self, declarations.functions()[function.name], words)
        with self.handles.exclusively(call.changed, function.name):
            return call.finish(getattr(self.card, function.name)(*call.inputs))

    def _failed(self, function, failure):
        """The result and the errno with which this function fails."""
        if isinstance(failure, int):
            return failure, 0
        code = getattr(errno, failure, errno.EINVAL)
        if function.returns == "doca_error_t":
            is_known = failure.startswith("DOCA") and failure in self.abi.values
            return self.abi.values[failure if is_known else "DOCA_ERROR_DRIVER"], 0
        if function.returns == "flexio_status":
            known = failure if failure.startswith("FLEXIO") else "FLEXIO_STATUS_FAILED"
            return self.abi.values[known], 0
        if function.returns.endswith("*"):
            return 0, code
        return (code if function.library in ("ibverbs", "mlx5") else -1), code


current = None
_connecting = threading.Lock()


def connect(rig_path, release):
    global current
    with _connecting:
        if current is None:
            rig = ctypes.CDLL(rig_path)
            current = Bridge(rig, release)
            rig.rig_connect(current.callback)
