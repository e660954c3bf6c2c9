"""Time, memory and size of building knowledge bases, each in a process of its own with an empty cache.

Name the rows to measure: starter, enwiki, bgwiki, or a number of generated articles. The others are kept.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

from benchmarks.generated_dump import write_dump
from stages.entities.kb.sources import sample_dump
from stages.entities.kb.store import KnowledgeBase
from stages.entities.linkers.local import LocalLinker
from stages.files import read_json, write_json

RESULTS = Path(__file__).parent / "results" / "knowledge_bases.json"
SAMPLES = {"enwiki": sample_dump(), "bgwiki": sample_dump().with_name("bgwiki-latest-pages-articles-shortened.xml.bz2")}


def build(name, scratch):
    """The knowledge base's folder, and what its process used."""
    if name == "starter":
        arguments = ["-c", "from stages.entities.kb.sources import find_kb; find_kb('starter').open()"]
    else:
        dump = SAMPLES.get(name, scratch / "generated.xml.bz2")
        if name not in SAMPLES:
            write_dump(dump, int(name))
        arguments = ["-m", "hgcn_pipeline", "kb", "build", str(dump), "--epochs", "1"]
    process = subprocess.Popen([sys.executable, *arguments], env=os.environ | {"HGCN_CACHE": str(scratch)})
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"Building {name} failed.")
    return next(scratch.glob("*/*/kb.json")).parent, usage


def measure(name):
    with tempfile.TemporaryDirectory() as scratch:
        folder, usage = build(name, Path(scratch))
        start = time.perf_counter()
        kb = KnowledgeBase(folder)
        LocalLinker(kb).link(["A first text about Algeria"])
        opening = time.perf_counter() - start

        # Ten words from the first paragraphs: short texts that are dense with this knowledge base's own anchors.
        leads = kb.descriptions(list(range(0, kb.summary["entities"], 1 + kb.summary["entities"] // 20_000)))
        texts = [" ".join(lead.split()[:10]) for lead in leads if lead]
        start = time.process_time()
        LocalLinker(kb).link(texts)
        return {
            **{count: kb.summary[count] for count in ("pages", "entities", "redirects", "anchors", "links")},
            "cpu seconds": round(usage.ru_utime + usage.ru_stime, 1),
            "peak MB": usage.ru_maxrss >> 10,
            "MB on disk": round(sum(kb.summary["bytes"].values()) / 2**20, 1),
            "ms to open and link": round(1000 * opening, 1),
            "texts a second": round(len(texts) / (time.process_time() - start)) if len(texts) > 1000 else None,
        }


def main():
    for name in sys.argv[1:] or ["starter", *SAMPLES, "25000", "250000"]:
        row = measure(name)
        write_json(RESULTS, (read_json(RESULTS) if RESULTS.exists() else {}) | {name: row})
    print(pd.DataFrame.from_dict(read_json(RESULTS), orient="index").to_string())


if __name__ == "__main__":
    main()
