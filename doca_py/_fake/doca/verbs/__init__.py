"""DOCA Verbs: reliable queue pairs and shared receive queues whose data path is on the DPA."""
