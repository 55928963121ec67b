"""ReliefF, which compares each row with its nearest neighbours."""
