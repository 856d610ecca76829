"""Scoring dehazers, and presenting the scores."""
