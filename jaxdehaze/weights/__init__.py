"""Saving and loading weights, and importing those of other programs."""
