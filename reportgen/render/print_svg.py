"""An SVG made cheap for WeasyPrint, which pays for every element."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np

from reportgen.arrays import Floats

_DOT_KEYS = {"cx", "cy", "r", "fill", "fill-opacity"}
# WeasyPrint sets an SVG's text letter by letter from the left, which garbles scripts that run from
# the right or join their letters: Hebrew, Arabic, and those of South and South-East Asia.
_JOINED = re.compile("[\u0590-\u109f\u1780-\u17ff\ufb1d-\ufdff\ufe70-\ufefc]")


@dataclass(frozen=True)
class Label:
    """Text to be set over a figure. It starts, is centred or ends at the origin of `matrix`."""

    text: str
    matrix: str  # as CSS takes it
    anchor: str
    size: str
    weight: str
    color: str


def for_print(svg: str) -> tuple[str, list[Label]]:
    """Drop tooltips and links, draw each run of dots as one path, and lift out joined scripts."""
    root = ElementTree.fromstring(re.sub(r' xmlns="[^"]*"', "", svg, count=1))
    _simplify(root)
    labels = list(_lift_labels(root, np.eye(3))) if _JOINED.search(svg) else []
    root.set("xmlns", "http://www.w3.org/2000/svg")
    return ElementTree.tostring(root, encoding="unicode"), labels


def _lift_labels(element: Element, outer: Floats) -> Iterator[Label]:
    for child in list(element):
        matrix = outer @ _matrix(child.get("transform", ""))
        if child.tag == "text" and child.text and _JOINED.search(child.text):
            element.remove(child)
            matrix = matrix @ _shift(float(child.get("x", 0)), float(child.get("y", 0)))
            yield Label(
                child.text,
                f"matrix({','.join(f'{value:.3f}' for value in matrix[:2].T.flat)})",
                child.get("text-anchor", "start"),
                child.get("font-size", "11").removesuffix("px"),
                child.get("font-weight", "normal"),
                child.get("fill", "black"),
            )
        yield from _lift_labels(child, matrix)


def _matrix(transform: str) -> Floats:
    matrix = np.eye(3)
    for step, numbers in re.findall(r"(translate|rotate)\(([^)]*)\)", transform):
        first, *rest = map(float, numbers.replace(",", " ").split())
        if step == "translate":
            matrix = matrix @ _shift(first, *rest)
        else:
            cos, sin, (x, y) = np.cos(np.radians(first)), np.sin(np.radians(first)), rest or (0, 0)
            turn = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
            matrix = matrix @ _shift(x, y) @ turn @ _shift(-x, -y)
    return matrix


def _shift(x: float, y: float = 0) -> Floats:
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1.0]])


def _simplify(element: Element) -> None:
    runs = groupby(_visible(element), _is_dot)
    element[:] = [part for dots, run in runs for part in (_joined([*run]) if dots else run)]
    for child in element:
        _simplify(child)


def _visible(element: Element) -> Iterator[Element]:
    """Yield the children that leave a mark, out of the groups that only held a tooltip or link."""
    for child in element:
        if child.tag == "a":
            child.tag = "g"
            del child.attrib["href"]
        unseen = child.get("fill-opacity") == "0" and "stroke" not in child.attrib
        if child.tag == "g" and not child.attrib:
            yield from _visible(child)
        elif child.tag != "title" and not unseen:
            yield child


def _is_dot(element: Element) -> bool:
    keys = element.attrib.keys()
    return element.tag == "circle" and "fill" in keys and keys <= _DOT_KEYS


def _joined(dots: list[Element]) -> list[Element]:
    steps: dict[tuple[str, str, str], list[str]] = {}
    for dot in dots:
        look = dot.attrib["fill"], dot.get("fill-opacity", "1"), f"{2 * float(dot.attrib['r']):g}"
        steps.setdefault(look, []).append(f"M{dot.get('cx')} {dot.get('cy')}h.01")
    keys, shared = ("stroke", "stroke-opacity", "stroke-width"), {"stroke-linecap": "round"}
    return [
        Element("path", dict(zip(keys, look, strict=True)) | shared, d="".join(path), fill="none")
        for look, path in steps.items()
    ]
