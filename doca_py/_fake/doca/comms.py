"""Imports the modules that register the C library and the communication calls."""

from doca_py._fake.doca.dpa import buf_calls as buffers
from doca_py._fake.doca.dpa import hash_table_calls as hash_tables
from doca_py._fake.doca.rdma import calls as rdma
from doca_py._fake.libc import int128
from doca_py._fake.libc import strings as libc

__all__ = ["buffers", "hash_tables", "int128", "libc", "rdma"]
