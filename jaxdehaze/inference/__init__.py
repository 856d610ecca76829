"""Dehazing arrays and files of any size."""
