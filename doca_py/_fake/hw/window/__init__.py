"""Windows: the incoherent view that a DPA thread has of host memory."""
