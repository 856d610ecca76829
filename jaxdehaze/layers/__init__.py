"""Flax modules that networks share.

Layers draw their first weights from a NumPy generator: that needs no compilation, and a seed gives the same
network on every device and JAX version.
"""
