"""Every figure as a small, self-contained SVG."""

import re
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from reportgen.document import Drawing, Figure, Report, walk
from reportgen.render.renderer import Renderer

_NAMESPACE = "http://www.w3.org/2000/svg"
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_LONG_FRACTION = re.compile(r"(\.\d\d)\d+(?![\de])")
_GEOMETRY = {"d", "transform", "x", "y", "x2", "y2", "width", "height"}
_UNUSED = {"class", "role", "style", "pointer-events", "stroke-miterlimit", "version"}


def draw_figures(report: Report, renderer: Renderer) -> dict[str, str]:
    """Return the SVG of each figure by its id."""
    blocks = (block for section in report.sections for block in walk(section.blocks))
    svgs = {}
    for figure in (block for block in blocks if isinstance(block, Figure)):
        assert figure.id not in svgs, figure.id
        if isinstance(figure.graphic, Drawing):
            svgs[figure.id] = _NOT_XML.sub("", figure.graphic.svg)
        else:
            svgs[figure.id] = tidy_chart(renderer.draw(figure.graphic.spec).result(), figure.id)
    return svgs


def svg_size(svg: str) -> tuple[float, float]:
    box = re.search(r'viewBox="0 0 ([\d.]+) ([\d.]+)"', svg)
    assert box
    return float(box[1]), float(box[2])


def tidy_chart(svg: str, name: str) -> str:
    """Strip what Vega writes for its own use, and turn its descriptions into tooltips.

    Vega numbers its ids through the life of the process; here they are numbered in each figure,
    so that they are the same in every build and unique in the page.
    """
    root = ElementTree.fromstring(_NOT_XML.sub("", svg))
    named = [element for element in root.iter() if "id" in element.attrib]
    references = {}
    for number, element in enumerate(named):
        references[f"url(#{element.attrib['id']})"] = f"url(#{name}-{number})"
        element.set("id", f"{name}-{number}")
    _tidy(root, references)
    root.set("xmlns", _NAMESPACE)
    return ElementTree.tostring(root, encoding="unicode")


def _tidy(element: Element, references: dict[str, str]) -> None:
    element.tag = element.tag.rpartition("}")[2]
    tip = element.get("aria-label") if element.tag not in ("g", "svg") else None
    element.attrib = {
        key.rpartition("}")[2]: (
            _LONG_FRACTION.sub(r"\1", value) if key in _GEOMETRY else references.get(value, value)
        )
        for key, value in element.items()
        if key not in _UNUSED
        and not key.startswith("aria-")
        and (key, value) not in (("opacity", "1"), ("transform", "translate(0,0)"))
    }
    for child in element:
        _tidy(child, references)
    element[:] = [part for child in element for part in _visible_parts(child)]
    if tip:
        ElementTree.SubElement(element, "title").text = tip


def _visible_parts(element: Element) -> list[Element]:
    if element.get("display") == "none" or element.get("opacity") == "0":
        return []
    if element.tag == "g" and not (element.attrib and len(element)):
        return list(element)
    if element.tag == "path" and element.get("d") in (None, "", "M0,0h0v0h0Z"):
        return []
    return [element]
