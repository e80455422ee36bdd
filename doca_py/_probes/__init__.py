"""Experiments that are meant for a card, and also run on the fake."""
