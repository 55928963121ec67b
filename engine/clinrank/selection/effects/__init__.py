"""Describes the top features: their directions, effects, shapes, and what they repeat."""
