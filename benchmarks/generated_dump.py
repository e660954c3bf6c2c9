"""A MediaWiki dump of made-up pages, for measuring time and memory. Words and link targets follow Zipf's law."""

import bz2
from pathlib import Path
from xml.sax.saxutils import escape

import numpy as np

MEAN_WORDS = 100
WORDS_PER_LINK = 6
VOCABULARY = 500_000
REDIRECTS_PER_ARTICLE = 0.4

_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]


def word(rank: int) -> str:
    rest, last = divmod(rank, len(_SYLLABLES))
    return (word(rest) if rest else "") + _SYLLABLES[last]


def zipf(random: np.random.Generator, size: int, count: int, flat_head: int = 1) -> list[int]:
    """Ranks under `size`, with a probability in proportion to 1 / (rank + flat_head)."""
    return (flat_head * ((size + flat_head) / flat_head) ** random.random(count) - flat_head).astype(int).tolist()


def write_dump(path: Path, articles: int) -> None:
    random = np.random.default_rng(0)
    words = [word(rank) for rank in range(VOCABULARY)]
    # A tenth of the titles have no page, as with red links.
    names = [words[rank].title() for rank in zipf(random, VOCABULARY, articles * 11 // 10, flat_head=100)]
    titles = [f"{name} {word(5000 + number).title()}" for number, name in enumerate(names)]

    def article(number: int) -> str:
        length = 20 + int(random.exponential(MEAN_WORDS - 20))
        tokens = [words[rank] for rank in zipf(random, VOCABULARY, length)]
        for place, target in enumerate(zipf(random, len(titles), length // WORDS_PER_LINK, flat_head=10)):
            position = place * WORDS_PER_LINK
            anchor = ("", f"|{names[target]}", "", "", f"|{tokens[position]} {names[target]}", "")[place % 6]
            tokens[position] = f"[[{titles[target]}{anchor}]]"
        return (
            f"{{{{Infobox|name={titles[number]}|size={{{{convert|{number}|km}}}}}}}}\n"
            f"'''{titles[number]}''' {' '.join(tokens[:40])}.<ref>{{{{cite web|title={names[number]}}}}}</ref>\n"
            f"== More ==\n{' '.join(tokens[40:])}\n[[Category:{names[number]}]]"
        )

    def page(title: str, text: str, redirect: str = "") -> str:
        return (
            f"<page><title>{title}</title><ns>0</ns>{redirect}<revision><text>{escape(text)}</text></revision></page>"
        )

    with bz2.open(path, "wt", encoding="utf-8", compresslevel=1) as dump:
        dump.write('<mediawiki xml:lang="en"><siteinfo/>')
        for number, title in enumerate(titles[:articles]):
            dump.write(page(title, article(number)))
            if random.random() < REDIRECTS_PER_ARTICLE:
                dump.write(
                    page(f"{title} {names[number - 1]}", f"#REDIRECT [[{title}]]", f'<redirect title="{title}"/>')
                )
        dump.write("</mediawiki>")
