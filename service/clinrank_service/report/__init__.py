"""A result for people: in words, and as one HTML file with no script and no outside request."""
