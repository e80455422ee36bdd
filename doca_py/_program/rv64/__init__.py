"""Builds a program for the fake, with clang and our own device headers."""
