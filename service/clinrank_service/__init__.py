"""The HTTP API, the report and the command line."""
