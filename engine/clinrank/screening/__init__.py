"""Finds the columns and rows that would make a ranking wrong."""
