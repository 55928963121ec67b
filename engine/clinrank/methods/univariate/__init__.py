"""Methods that score each column by itself."""
