"""From scores to an order, a selection and a result."""
