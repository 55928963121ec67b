"""Features from event tables, such as labs and diagnoses, as they stood before each prediction."""
