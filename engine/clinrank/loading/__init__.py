"""The pipeline that reads, types and screens a table."""
