"""Makes files from results, once and outside the API's process, which then only streams them."""
