import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest

from graph_builders.artifact import open_artifact
from tests import tiny_bert
from tests.stages.entities.tiny_wiki import write_dump

# With its own process ids, the whole cluster ends when the script does.
ISOLATED = ["unshare", "--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
BOOTSTRAP = "cluster_name: test\nmax_workers: 0\nprovider: {type: local}\n"


@pytest.fixture
def isolated():
    """The environment for a cluster that tries no outside address."""
    if not shutil.which("unshare") or subprocess.run([*ISOLATED, "sh", "-c", "ip link set lo up"]).returncode:
        pytest.skip("Ray is started only in a network namespace, and `unshare` and `ip` can't make one here")
    with TemporaryDirectory(dir="/tmp") as home:  # a socket's path must be short
        Path(home, "ray_bootstrap_config.yaml").write_text(BOOTSTRAP)
        quiet = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "HF_HUB_OFFLINE": "1"}
        yield os.environ | quiet | {"HOME": home, "HGCN_CACHE": f"{home}/cache"}


def test_two_nodes_give_one_machines_results_though_a_worker_dies(hgcn, isolated, table):
    rows = tiny_bert.reviews(each=20)
    rows["text"] += np.resize([" near Venus", " of gold", " in New York"], len(rows))
    rows.to_csv("rows.csv", index=False)
    tiny_bert.reviews(each=500, seed=1)[["text"]].to_csv("new.csv", index=False)
    assert hgcn("kb", "build", write_dump(Path("wiki.xml.bz2")), "--out", "kb").code == 0
    training = ["hgcn-rn", "--data", "rows.csv", "--kb", "kb", "--encoder", tiny_bert.save("bert"), "--preset", "quick"]
    assert hgcn("train", *training, "--out", "here").code == 0
    assert hgcn("predict", "here", "new.csv", "--out", "here.csv").code == 0

    script = Path(__file__).with_name("two_nodes.py")
    done = subprocess.run(
        [*ISOLATED, sys.executable, script, *training], env=isolated, capture_output=True, timeout=900
    )
    assert done.returncode == 0, done.stderr.decode()
    here, there = (open_artifact(Path(run, "graph"))["files"] for run in ("here", "there"))
    for name in ["graph.bin", "features/doc.npy", "features/topic.npy", "stages/entities/mentions.npy"]:
        assert here[name] == there[name], name
    assert len(np.load("there/graph/stages/entities/mentions.npy"))
    assert table("there.csv")["label"].equals(table("here.csv")["label"])
    np.testing.assert_allclose(
        *(table(name)["confidence"].astype(float) for name in ("here.csv", "there.csv")), atol=2e-4
    )


def test_an_address_with_no_cluster_is_refused(hgcn):
    assert "HOST:PORT" in hgcn("graph", "demo", "--ray", "local").error
    assert "leave it out" in hgcn("train", "mtpn", "--ray", "127.0.0.1:1").error
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        assert "No cluster answers" in hgcn("graph", "demo", "--ray", f"127.0.0.1:{unused.getsockname()[1]}").error
