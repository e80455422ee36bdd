"""Comch message queues, which run one way between the CPU and the DPA."""
