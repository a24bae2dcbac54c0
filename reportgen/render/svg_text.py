"""Having WeasyPrint set each label of a figure in one piece.

It sets an SVG's text letter by letter, in case each has a place of its own. No figure here places
letters, and that loop would take a third of a PDF's time.
"""

from collections.abc import Iterator

from weasyprint.svg import Node


class _Whole(str):
    """Text that a loop takes for one letter."""

    def __iter__(self) -> Iterator[str]:
        yield str(self)


def set_labels_whole() -> None:
    """Change WeasyPrint for the rest of the process, which only the worker may do."""
    plain = Node.text.fget
    Node.text = property(lambda node: (text := plain(node)) and _Whole(text))
