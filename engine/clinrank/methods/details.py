"""What a method reports beside its scores."""

from clinrank.schema import Result


class Details(Result):
    """Each method fills in the parts that it has."""
