"""Hands the lines that device code prints to `logging`, or shows them if it is not set up."""

from __future__ import annotations

import logging

from doca_py._runtime.interface import DEVICE_LOGGER


def log_device_line(level: int, text: str) -> None:
    logger = logging.getLogger(DEVICE_LOGGER)
    has_level = logger.level or logging.getLogger("doca_py").level
    wanted = logger.isEnabledFor(level) if has_level else level > logger.manager.disable
    if logger.hasHandlers() or logger.disabled or logging.lastResort is None:
        logger.log(level, "%s", text)
    elif wanted:
        # Python's own fallback, which `logger.log` would use only for warnings and errors.
        logging.lastResort.handle(logger.makeRecord(logger.name, level, "", 0, "%s", (text,), None))
