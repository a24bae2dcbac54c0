"""Keeping the findings that stand in the summary short."""

from collections.abc import Sequence

from reportgen.wording import listing


def two_or_three(names: Sequence[str], words: int) -> str:
    """List the first three of `names` if that takes at most so many words, else the first two."""
    three = listing(names[:3])
    return three if len(three.split()) <= words else listing(names[:2])
