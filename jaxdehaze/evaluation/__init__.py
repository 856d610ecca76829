"""Scoring models on paired data."""
