"""From a frame of cells to typed columns and an outcome."""
