"""RDMA between the contexts of the fakes in one process."""
