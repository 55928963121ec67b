"""The analyst's pages: forms and lists on the same code as the API, rendered on the server."""
