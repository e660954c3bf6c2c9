import pytest

from stages.entities.kb.from_dump import build_from_dump
from stages.entities.kb.store import KnowledgeBase
from tests.stages.entities.servers import TOKEN, Files, Tagme, serving
from tests.stages.entities.tiny_wiki import write_dump


@pytest.fixture(scope="session")
def tiny_kb(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny")
    return KnowledgeBase(build_from_dump(str(write_dump(folder / "tiny.xml.bz2")), folder / "kb", None, 1))


@pytest.fixture(autouse=True)
def tagme_server(monkeypatch):
    """In every test, so that none can reach the real service."""
    with serving(Tagme) as server:
        monkeypatch.setenv("TAGME_URL", f"{server.url}/tagme/tag")
        monkeypatch.setenv("TAGME_TOKEN", TOKEN)
        yield server


@pytest.fixture(autouse=True)
def dump_server(monkeypatch):
    with serving(Files) as server:
        monkeypatch.setenv("HGCN_DUMPS_URL", server.url)
        yield server
