"""What the service keeps: SQL rows and stored files. Specs and results are only JSON here."""
