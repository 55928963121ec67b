"""Statistics on plain arrays. Nothing here knows of tables, specs or methods."""
