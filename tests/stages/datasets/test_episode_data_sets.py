import hashlib
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from threading import Thread

import pytest

from stages.datasets import fewrel
from stages.datasets.arsc import read_arsc
from stages.downloads import fetch
from stages.errors import InputError
from stages.files import read_json


def test_fewrel_offsets_point_at_the_entities(mirror):
    path = fetch("fewrel/val_wiki.json")
    rows, instances = fewrel.read_fewrel(path), [one for many in read_json(path).values() for one in many]
    assert rows["label"].value_counts().tolist() == [700] * 16
    for row, instance in zip(rows.itertuples(), instances, strict=True):
        assert row.text.startswith(row.head, row.head_start)
        assert row.text.startswith(row.tail, row.tail_start)
        assert row.head.split() == " ".join(instance["tokens"][at] for at in instance["h"][2][0]).split()


def test_arsc_has_the_official_tasks(mirror):
    splits = dict(list(read_arsc().groupby("split")))
    assert splits["base"]["task"].nunique() == 51
    assert splits["support"].groupby(["task", "label"]).size().tolist() == [5] * 24
    always_positive = (splits["target"]["label"] == "positive").groupby(splits["target"]["task"]).mean().mean()
    assert always_positive == pytest.approx(0.7814, abs=5e-5)
    assert set(splits["target"]["task"]).isdisjoint([*splits["base"]["task"], *splits["validation"]["task"]])


def test_the_official_training_file_is_downloaded_and_checked(tmp_path, empty_cache, monkeypatch):
    (tmp_path / "train_wiki.json").write_bytes(b"{}")
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    monkeypatch.delenv("HGCN_DATA_MIRROR", raising=False)
    monkeypatch.setattr(fewrel, "sources", lambda: {"fewrel": [{"url": f"http://127.0.0.1:{server.server_port}/"}]})
    try:
        with pytest.raises(InputError, match="does not match its checksum"):
            fewrel.training_file()
        monkeypatch.setattr(fewrel, "_TRAINING_BLOB", hashlib.sha1(b"blob 2\0{}").hexdigest())
        assert fewrel.training_file().read_bytes() == b"{}"
    finally:
        server.shutdown()
        server.server_close()
