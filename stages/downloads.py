"""Public files: from the mirror if it has them, else downloaded once and checked."""

import os
from functools import cache
from importlib.metadata import version
from pathlib import Path

import pooch
import requests

from stages.cache import cache_root, locked
from stages.errors import InputError
from stages.files import read_json, sha256_of
from stages.progress import log

# Wikimedia refuses a library's default agent.
HEADERS = {"User-Agent": f"hgcn-pipeline/{version('hgcn-pipeline')}"}

_TIMEOUT_SECONDS = 60


@cache
def sources() -> dict[str, list[dict]]:
    """For each mirror folder, the URLs that its files lie under, and their sha256."""
    return read_json(Path(__file__).parent / "datasets" / "sources.json")


def fetch(name: str) -> Path:
    """The local path of a registered file, named as `<folder>/<file>`."""
    folder, file = name.split("/")
    source = next(source for source in sources()[folder] if file in source["sha256"])
    checksum = source["sha256"][file]
    mirrored = in_mirror(name)
    if mirrored is None:
        return download(name, source["url"] + file, f"sha256:{checksum}")
    if sha256_of(mirrored) != checksum:
        raise InputError(f"{mirrored} does not match its checksum. Replace it, or remove it to download a fresh copy.")
    return mirrored


def in_mirror(name: str) -> Path | None:
    mirror = os.environ.get("HGCN_DATA_MIRROR")
    return Path(mirror, name) if mirror and Path(mirror, name).is_file() else None


def download(name: str, url: str, checksum: str | None) -> Path:
    """Download `url` into the cache as `name`, unless it is there. `checksum` reads `<algorithm>:<hex>`."""
    target = cache_root() / "downloads" / name
    pooch.get_logger().setLevel("ERROR")
    cure = f"or put the file at $HGCN_DATA_MIRROR/{name}."
    with locked(f"downloads/{name}"):
        if not target.exists():
            log.info("Downloading %s", url)
        try:
            downloader = pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS, chunk_size=1 << 16, headers=HEADERS)
            pooch.retrieve(url, checksum, fname=target.name, path=target.parent, downloader=downloader)
        except requests.RequestException as error:
            reason = type(error).__name__ if error.response is None else f"HTTP {error.response.status_code}"
            raise InputError(f"Can't download {url} ({reason}). Check your connection and try again, {cure}") from error
        except ValueError as error:
            raise InputError(f"The download of {url} does not match its checksum. Try again, {cure}") from error
    return target
