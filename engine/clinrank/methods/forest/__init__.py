"""Methods that grow random forests."""
