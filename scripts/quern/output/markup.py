"""The parts of an HTML page without scripts, which loads nothing. The tree's writer escapes text."""

import base64
from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, tostring

from quern.output.table import Table, printable

STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2126; background: white;
       max-width: 62rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word }
h2 { border-bottom: 1px solid #ccd2d8; margin-top: 2.2rem }
div { overflow-x: auto; margin: 1rem 0 }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { text-align: left; padding: .15rem .7rem; border-bottom: 1px solid #e6eaee }
img { display: block; max-width: 100%; margin: 1rem 0 }
summary { cursor: pointer }
section { border-left: .4rem solid; padding: .1rem 1rem; background: #f6f7f9 }
section h2 { border: 0; margin: .7rem 0 }
section p, section li { color: #1c2126; font-weight: 400 }
.number { text-align: right; white-space: nowrap }
.good { color: #17692f }
.open { color: #8a5a00; font-weight: 600 }
.bad { color: #b3261e; font-weight: 600 }
"""
POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
COLOURS = {
    **dict.fromkeys(("same", "faster"), "good"),
    **dict.fromkeys(("inconclusive", "slower", "STOPPED", "PENDING", "interrupted"), "open"),
    **dict.fromkeys(("REGRESSION", "FAILED", "MISSING", "FAIL", "ERROR", "TIMEOUT"), "bad"),
}


def add(parent: Element, tag: str, text: str = "", style: str = "") -> Element:
    element = SubElement(parent, tag, {"class": style} if style else {})
    element.text = printable(text)
    return element


def add_list(parent: Element, items: Sequence[str]) -> None:
    if items:
        element = add(parent, "ul")
        for item in items:
            add(element, "li", item)


def add_table(parent: Element, table: Table) -> None:
    if not table.rows:
        return
    element = add(add(parent, "div"), "table")
    for number, cells in enumerate([table.headings, *table.rows]):
        row = add(element, "tr")
        for cell, align in zip(cells, table.aligns, strict=True):
            style = "number" if align == ">" else COLOURS.get(cell, "")
            add(row, "td" if number else "th", cell, style)


def add_plots(parent: Element, title: str, caption: str, drawings: Sequence[str]) -> None:
    if drawings:
        add(parent, "h3", title)
        add(parent, "p", caption)
    for drawing in drawings:
        source = "data:image/svg+xml;base64," + base64.b64encode(drawing.encode()).decode()
        SubElement(parent, "img", src=source, alt=title)


def folded(parent: Element, title: str) -> Element:
    details = add(parent, "details")
    add(details, "summary", title)
    return details


def document(title: str, body: Element) -> str:
    page = Element("html", lang="en")
    head = add(page, "head")
    SubElement(head, "meta", charset="utf-8")
    SubElement(head, "meta", name="viewport", content="width=device-width, initial-scale=1")
    SubElement(head, "meta", {"http-equiv": "Content-Security-Policy", "content": POLICY})
    add(head, "title", title)
    add(head, "style", STYLE)
    page.append(body)
    return f"<!DOCTYPE html>\n{tostring(page, encoding='unicode', method='html')}\n"
