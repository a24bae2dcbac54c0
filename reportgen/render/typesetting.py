"""Laying out pages, with no large blank where a figure just fails to fit."""

from itertools import pairwise

from weasyprint import CSS, HTML, Document
from weasyprint.text.fonts import FontConfiguration
from weasyprint.urls import URLFetcher

_FOOT = 64  # px: the bottom margin in print.css
_MARGINS = 26  # px, around a figure
_WORST_BLANK = 0.27  # of a page's height
_SMALLEST = 0.7  # of a figure's size, at which its labels can still be read
_MOST_SHRUNK = 4  # each costs another layout


def lay_out(html: str) -> Document:
    """Set a page in which an empty `#before-ID` stands before each figure `#ID`."""
    fetcher = URLFetcher(allowed_protocols={"data"}, fail_on_errors=True)
    page, fonts = HTML(string=html, url_fetcher=fetcher), FontConfiguration()
    images: dict[str, object] = {}
    rules: dict[str, CSS] = {}
    while True:
        document = page.render(font_config=fonts, cache=images, stylesheets=[*rules.values()])
        name, height = _first_to_shrink(document)
        if not name or name in rules or len(rules) == _MOST_SHRUNK:
            return document
        rules[name] = CSS(string=f"#{name} img {{ max-height: {height:.0f}px !important }}")


def _first_to_shrink(document: Document) -> tuple[str, float]:
    """Return the first figure that left a large blank behind, and the height that would fit it."""
    for page, following in pairwise(document.pages):
        for mark, (_, y, *_) in page.anchors.items():
            name, blank = mark.removeprefix("before-"), page.height - _FOOT - y
            if name != mark and f"image-{name}" in following.anchors:
                whole, image = (_height(following.anchors[key]) for key in (name, f"image-{name}"))
                room = blank - _MARGINS - (whole - image)
                if blank > _WORST_BLANK * page.height and room >= _SMALLEST * image:
                    return name, room
    return "", 0


def _height(box: tuple[float, float, float, float]) -> float:
    return box[3] - box[1]
