"""Runs one live step of `doca-py doctor` on the card: `doctor_step STEP DEVICE`."""

import signal
import sys

from doca_py import _open
from doca_py._driver.interrupts import SigtermAsInterrupt
from doca_py._errors import Error
from doca_py._probes import selftest

_TIMEOUT = 10.0

if __name__ == "__main__":
    step, wanted = sys.argv[1:]
    # The doctor passes Ctrl-C on as SIGTERM. Both together would interrupt the teardown.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        with (
            SigtermAsInterrupt(),
            _open.open("native", device=wanted or None, timeout=_TIMEOUT) as device,
        ):
            getattr(selftest, step)(device)
    except Error as error:
        sys.exit(str(error))
