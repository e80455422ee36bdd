"""`jit=True`: hot code as C, compiled for the host. The Python translation stays the definition."""
