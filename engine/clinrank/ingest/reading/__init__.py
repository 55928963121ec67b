"""From a file of any format, or a data frame, to named columns of numbers and text."""
