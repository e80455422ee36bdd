"""Builds a program for a card, with NVIDIA's dpacc."""
