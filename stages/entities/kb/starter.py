"""The pages of the starter knowledge base: a dump sample, Vital Articles summaries and the Wikispeedia links.

Only the dump sample has real anchors and redirects. For the rest they are inferred from the summaries.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from urllib.parse import unquote

from stages.downloads import fetch
from stages.entities.kb.dump import Dump
from stages.entities.kb.pages import Page
from stages.entities.kb.summaries import SummaryLinker, other_names
from stages.entities.kb.wikitext import page_title
from stages.files import read_json

DUMP_SAMPLE = "enwiki-latest-pages-articles1.xml-p000000010p000030302-shortened.bz2"

_DUMPS = (DUMP_SAMPLE, "enwiki-table-markup.xml.bz2")


def sample_pages() -> list[Page]:
    return [page for name in _DUMPS for page in Dump(fetch(f"wikipedia/{name}")).pages()]


def starter_pages(sample: Iterable[Page]) -> list[Page]:
    pages = {page.title: page for page in sample}
    summaries = {title: entry["extract"] for title, entry in read_json(fetch("wikipedia/summaries_en-us.json")).items()}
    graph = _wikispeedia()
    names = {title: other_names(title, summary) for title, summary in summaries.items()}

    articles = {*summaries, *graph, *(title for title, page in pages.items() if not page.redirect)}
    targets = {target for page in pages.values() for target in page.targets}.union(*graph.values())
    pages |= {page.title: page for page in _redirects(targets - articles - pages.keys(), articles, names)}
    redirects = {title for title, page in pages.items() if page.redirect} - articles
    linker = SummaryLinker((articles | targets) - redirects, names, summaries.values())
    for title in sorted({*summaries, *graph}):
        summary, known = summaries.get(title, ""), graph.get(title, [])
        page = pages[title] if title in pages and not pages[title].redirect else Page(title, lead=summary)
        links = [*linker.links(summary, {title, *known}), *(("", target) for target in known)]
        pages[title] = page._replace(
            text=f"{summary}\n{page.text}",
            names=[*page.names, *names.get(title, ())],
            anchors=[*page.anchors, *(anchor for anchor, _ in links)],
            targets=[*page.targets, *(target for _, target in links)],
        )
    return list(pages.values())


def _wikispeedia() -> dict[str, list[str]]:
    graph = defaultdict(list)
    for line in fetch("wikipedia/links.tsv").read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            source, target = (page_title(unquote(name)) for name in line.split("\t"))
            graph[source].append(target)
    return graph


def _redirects(missing: Collection[str], articles: Collection[str], names: Mapping[str, list[str]]) -> Iterator[Page]:
    """A link target without a page is taken for a redirect if it is another name or spelling of one article."""
    meanings = defaultdict(set)
    for title in articles:
        for name in (title, f"{title}s", *names.get(title, ())):
            meanings[name.lower()].add(title)
    for title in sorted(missing):
        if len(meanings[title.lower()]) == 1:
            yield Page(title, redirect=min(meanings[title.lower()]))
