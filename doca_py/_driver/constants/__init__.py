"""The values of the SDK's constants, as in DOCA 3.0, DOCA Verbs 3.3, FlexIO 25.1 and rdma-core.

The fake uses these values. The native backend takes the names, and asks the installed headers.
"""

from doca_py._driver.constants import doca, flexio, ibverbs, packets, verbs

CONSTANTS: dict[str, int] = {
    name: value
    for library in (doca, flexio, ibverbs, packets, verbs)
    for name, value in library.CONSTANTS.items()
}
