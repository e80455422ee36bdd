from doca_py._fake.capi.bridge.caller import Status  # noqa: F401
