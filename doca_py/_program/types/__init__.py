"""The C types, structs and kernel signatures that a program declares."""
