"""What every other part stands on: the table, the outcome, specs, errors and threads."""
