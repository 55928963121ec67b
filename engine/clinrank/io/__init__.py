"""Turns a file or a data frame into a frame of cells. `source.read` is the way in."""
