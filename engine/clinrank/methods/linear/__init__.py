"""Methods that fit linear models."""
