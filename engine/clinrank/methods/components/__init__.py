"""Methods that combine columns into components."""
