"""A wiki small enough to count its links by eye."""

import bz2
from xml.sax.saxutils import escape, quoteattr

PAGES = {
    "Mercury (planet)": "{{Infobox|moons={{none}}}}\n'''Mercury''' is a [[planet]] near the [[Sun]].\n\nIt is small.",
    "Mercury (element)": "'''Mercury''' or '''quicksilver''' is a [[metal]].",
    "Venus": "A [[planet]] beyond [[Mercury (planet)|Mercury]], lit by the [[Sun]].",
    "Planet": "Such as [[Mercury (planet)|Mercury]] and [[Venus]], around the [[Sol|sun]].",
    "Sun": "A star. [[Venus]] and other [[planet]]s circle it. [[Nowhere]] [[Category:Stars]]",
    "Metal": "Such as [[Mercury (element)|mercury]] and [[gold]].",
    "Gold": "A [[metal]] that [[Mercury (element)|mercury]] dissolves. It shines like the sun.",
    "Thermometer": "It holds [[Mercury (element)|mercury]], a [[metal]].<!-- [[Gold]] -->",
    "New York": "A state with a metal bridge. See [[Mercury]] and [[List of planets]].",
    "York": "A city, older than [[New York]].",
    "AT&T": "A company in [[New York]].",
    "Mercury": "[[Mercury (planet)|Messenger]] or [[Mercury (element)]]. {{Many meanings}}",
    "List of planets": "[[Venus|Morning star]]",
    "Template:Many meanings": "{{Box of meanings}}",
    "Template:Box of meanings": "<includeonly>__DISAMBIG__</includeonly>",
    "Template:Infobox": "A box.<noinclude>Not for pages with {{Many meanings}}.</noinclude>",
    "Talk:Sun": "[[Gold|Chatter]]",
    "Sol": "#Daystar",
    "Daystar": "#Sun",
    "Loop": "#Pool",
    "Pool": "#Loop",
}


def write_dump(path, pages=PAGES, language="en"):
    """A text that starts with # redirects to the rest."""
    xml = [f'<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/" xml:lang="{language}"><siteinfo/>']
    for title, text in pages.items():
        namespace = {"Template": 10, "Talk": 1}.get(title.partition(":")[0], 0)
        redirect = f"<redirect title={quoteattr(text[1:])}/>" if text.startswith("#") else ""
        xml.append(f"<page><title>{escape(title)}</title><ns>{namespace}</ns>{redirect}")
        xml.append(f"<revision><text>{escape(text)}</text></revision></page>")
    path.write_bytes(bz2.compress("".join([*xml, "</mediawiki>"]).encode()))
    return path
