"""Methods that measure mutual information."""
