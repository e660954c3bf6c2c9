"""Starts two Ray nodes on loopback, trains and predicts on them, and kills a busy worker.

test_cluster.py runs this in a network namespace of its own, because Ray tries outside addresses when it starts.
"""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

ADDRESS = "127.0.0.1:6379"


def start_node(*options):
    ray = Path(sys.executable).with_name("ray")
    common = ["--node-ip-address=127.0.0.1", "--num-cpus=1", "--object-store-memory=200000000", "--disable-usage-stats"]
    subprocess.run([ray, "start", *common, *options], check=True, stdout=subprocess.DEVNULL)


def kill_a_busy_worker():
    for title in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            if title.read_bytes().startswith(b"ray::MapWorker") and b".submit" in title.read_bytes():
                os.kill(int(title.parent.name), signal.SIGKILL)
                return True
    return False


if __name__ == "__main__":
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "Run this through test_cluster.py."
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    start_node("--head", "--port=6379", "--include-dashboard=false", f"--temp-dir={os.environ['HOME']}/ray")
    start_node(f"--address={ADDRESS}")
    hgcn = [sys.executable, "-m", "hgcn_pipeline"]
    subprocess.run([*hgcn, "train", *sys.argv[1:], "--out", "there", "--ray", ADDRESS], check=True)
    predicting = subprocess.Popen([*hgcn, "predict", "there", "new.csv", "--out", "there.csv", "--ray", ADDRESS])
    while not kill_a_busy_worker():
        assert predicting.poll() is None, "No worker was ever busy."
        time.sleep(0.05)
    sys.exit(predicting.wait())
