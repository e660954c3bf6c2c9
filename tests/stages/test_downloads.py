import hashlib

import pytest

from stages import downloads
from stages.datasets.corpora import load_corpus
from stages.errors import InputError
from tests.stages.entities.servers import Files, serving

CONTENT = b"some words business\n"


@pytest.fixture
def server(monkeypatch, empty_cache):
    with serving(Files) as server:
        source = {"url": f"{server.url}/", "sha256": {"snippets.txt": hashlib.sha256(CONTENT).hexdigest()}}
        monkeypatch.setattr(downloads, "sources", lambda: {"snippets": [source]})
        monkeypatch.delenv("HGCN_DATA_MIRROR", raising=False)
        yield server


def test_a_file_is_downloaded_once(server):
    server.files["/snippets.txt"] = CONTENT
    for _ in range(2):
        assert load_corpus("snippets").to_numpy().tolist() == [["0", "some words", "business"]]
    assert len(server.requests) == 1


@pytest.mark.parametrize(("files", "message"), [({}, "HTTP 404"), ({"/snippets.txt": b"other"}, "checksum")])
def test_a_failed_download_says_why_and_keeps_nothing(server, empty_cache, files, message):
    server.files.update(files)
    with pytest.raises(InputError, match=f"{message}.*HGCN_DATA_MIRROR"):
        downloads.fetch("snippets/snippets.txt")
    assert not any(path.is_file() for path in (empty_cache / "downloads").rglob("*"))


def test_the_mirror_comes_first_and_is_checked(server, tmp_path, monkeypatch):
    monkeypatch.setenv("HGCN_DATA_MIRROR", str(tmp_path))
    (tmp_path / "snippets").mkdir()
    (tmp_path / "snippets/snippets.txt").write_bytes(CONTENT)
    assert downloads.fetch("snippets/snippets.txt") == tmp_path / "snippets/snippets.txt"
    (tmp_path / "snippets/snippets.txt").write_bytes(b"other")
    with pytest.raises(InputError, match="checksum"):
        downloads.fetch("snippets/snippets.txt")
    assert server.requests == []
