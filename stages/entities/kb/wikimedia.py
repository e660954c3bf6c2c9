"""A wiki's newest dump, from Wikimedia or one of its mirrors."""

import hashlib
import os
import re
from pathlib import Path

import requests

from stages.downloads import HEADERS, download, in_mirror
from stages.errors import InputError

WIKI_NAME = re.compile(r"[a-z][a-z_]+wiki")

_DUMPS_URL = "https://dumps.wikimedia.org"
_TIMEOUT_SECONDS = 60


def download_dump(wiki: str) -> Path:
    """The articles of a wiki such as `simplewiki`, checked against the SHA-1 that is published beside them."""
    base = (os.environ.get("HGCN_DUMPS_URL") or _DUMPS_URL).rstrip("/")
    url = f"{base}/{wiki}/latest/{wiki}-latest-sha1sums.txt"
    cure = "or download a pages-articles.xml.bz2 yourself and give its path."
    try:
        reply = requests.get(url, headers=HEADERS, timeout=_TIMEOUT_SECONDS)
        reply.raise_for_status()
    except requests.RequestException as error:
        reason = type(error).__name__ if error.response is None else f"HTTP {error.response.status_code}"
        raise InputError(f"Can't download {url} ({reason}). Check the name and your connection, {cure}") from error
    listed = re.search(rf"(?m)^([0-9a-f]{{40}})\s+({wiki}-(\d{{8}})-pages-articles\.xml\.bz2)\s*$", reply.text)
    if not listed:
        raise InputError(f"{url} lists no dump of articles. Try again later, {cure}")
    checksum, file, date = listed.groups()
    mirrored = in_mirror(f"dumps/{file}")
    if mirrored is None:
        return download(f"dumps/{file}", f"{base}/{wiki}/{date}/{file}", f"sha1:{checksum}")
    with mirrored.open("rb") as stream:
        if hashlib.file_digest(stream, "sha1").hexdigest() != checksum:
            raise InputError(f"{mirrored} does not match its checksum. Replace it, or remove it to download it afresh.")
    return mirrored
