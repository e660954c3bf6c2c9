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

HOST = "127.0.0.2"  # for 127.0.0.1, a joining node would look for a route to the outside
ADDRESS = f"{HOST}:6379"
RAY = Path(sys.executable).with_name("ray")


def start_node(*options, **variables):
    common = [f"--node-ip-address={HOST}", "--num-cpus=1", "--object-store-memory=200000000", "--disable-usage-stats"]
    subprocess.run([RAY, "start", *common, *options], env=os.environ | variables, check=True, stdout=subprocess.DEVNULL)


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
    subprocess.run([RAY, "get-auth-token", "--generate"], check=True, stdout=subprocess.DEVNULL)
    start_node("--head", "--port=6379", "--include-dashboard=false", f"--temp-dir={os.environ['HOME']}/ray")
    start_node(f"--address={ADDRESS}", RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="1")  # with 0, no second node may join
    hgcn = [sys.executable, "-m", "hgcn_pipeline"]
    subprocess.run([*hgcn, "train", *sys.argv[1:], "--out", "there", "--ray", ADDRESS], check=True)
    predicting = subprocess.Popen([*hgcn, "predict", "there", "new.csv", "--out", "there.csv", "--ray", ADDRESS])
    while not kill_a_busy_worker():
        assert predicting.poll() is None, "No worker was ever busy."
        time.sleep(0.05)
    sys.exit(predicting.wait())
