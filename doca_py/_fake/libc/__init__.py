"""The C library and the compiler's support functions, as kernels call them."""
