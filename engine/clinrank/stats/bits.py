"""Counts the bits of a word inside compiled loops."""

from numpy import uint64

from clinrank.core.arrays import kernel


@kernel
def popcount(word: uint64) -> uint64:
    """Count the set bits. The compiler turns this standard form into one instruction."""
    word -= word >> uint64(1) & uint64(0x5555555555555555)
    word = (word & uint64(0x3333333333333333)) + (word >> uint64(2) & uint64(0x3333333333333333))
    word = word + (word >> uint64(4)) & uint64(0x0F0F0F0F0F0F0F0F)
    return word * uint64(0x0101010101010101) >> uint64(56)
