from doca_py._core.fair_lock import FairLock

Turns = FairLock
