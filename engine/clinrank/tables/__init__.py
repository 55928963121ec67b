"""From bytes to a typed, screened table and its outcome."""
