"""The C declarations, and the Driver interface that each backend implements."""
