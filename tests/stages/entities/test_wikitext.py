import bz2
from itertools import islice
from xml.etree import ElementTree

import mwparserfromhell
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stages.entities.kb.dump import Dump
from stages.entities.kb.sources import sample_dump
from stages.entities.kb.wikitext import page_title, parse_article


def parse(wikitext):
    return parse_article("Title", wikitext, {"file", "category", "kategorie"})


@pytest.mark.parametrize(
    ("wikitext", "links", "text"),
    [
        ("[[bus]]es", [("buses", "Bus")], "buses"),
        ("[[new_York#History|''the'' city]].", [("the city", "New York")], "the city."),
        ("[[AT&amp;T]]", [("AT&T", "AT&T")], "AT&T"),
        ("[[Alien: Covenant]]", [("Alien: Covenant", "Alien: Covenant")], "Alien: Covenant"),
        ("[[北京]]是首都", [("北京", "北京")], "北京是首都"),
        ("[[File:a.png|thumb|A [[cat]]]]Hi", [("cat", "Cat")], "Hi"),
        ("[[Картинка:a.JPG|мини]]Hi [[Kategorie:X]][[de:Hallo]]", [], "Hi"),
        ("{{Box|a={{b|[[Oslo]]}}}}Hi<ref name=a/> you<ref>[[BBC]]</ref>", [("Oslo", "Oslo"), ("BBC", "BBC")], "Hi you"),
        ("Hi<!-- [[A1]] --><nowiki>[[B1]]</nowiki><math>{{x</math> [[#Top|up]]", [], "Hi up"),
        ("{|\n| [[Cell]]\n|}\n== Head ==\n[http://example.org Site]", [("Cell", "Cell")], "Site"),
    ],
)
def test_links_and_prose(wikitext, links, text):
    page = parse(wikitext)
    assert (list(zip(page.anchors, page.targets, strict=True)), page.text) == (links, text)


def test_the_lead_is_the_first_paragraph_of_prose():
    page = parse(
        "{{Hat}}\n:For others, see X.\n[[File:a.png]]\n\n'''Oslo''' ({{IPA|x}}) is '''Tigerstaden'''.\n\nMore."
    )
    assert (page.lead, page.names) == ("Oslo is Tigerstaden.", ["Oslo", "Tigerstaden"])


@given(st.lists(st.sampled_from(["[[", "]]", "{{", "}}", "|", "{|", "'''", "<ref>", "<!--", "\n", "a", ":", "#"])))
def test_broken_markup_still_gives_a_page(pieces):
    page = parse("".join(pieces))
    assert len(page.anchors) == len(page.targets)
    assert all(page.targets)


def test_real_articles_have_the_links_that_a_full_parser_finds():
    ours = {page.title: page for page in islice(Dump(sample_dump()).pages(), 80) if page.text}
    compared = 0
    with bz2.open(sample_dump()) as stream:
        pages = (element for _, element in ElementTree.iterparse(stream) if element.tag.endswith("}page"))
        for page in islice(pages, 80):
            if page.findtext("{*}title") in ours:
                links = mwparserfromhell.parse(page.findtext(".//{*}text"), skip_style_tags=True).filter_wikilinks()
                theirs = {page_title(str(link.title)) for link in links if ":" not in link.title} - {""}
                assert {title for title in ours[page.findtext("{*}title")].targets if ":" not in title} == theirs
                compared += len(theirs)
    assert compared > 1000
