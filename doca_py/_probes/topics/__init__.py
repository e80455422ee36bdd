"""The probes. Every module here is a topic, and a C file of the same name has its kernels."""
