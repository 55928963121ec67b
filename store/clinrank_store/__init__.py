"""SQL tables, job transitions and dataset files."""
