"""Stage outputs to DGL heterographs, and their files. Private: the public API is `hgcn_pipeline.__all__`."""

import os

# Without this, DGL's first import prints a complaint and writes a file into the home folder.
os.environ.setdefault("DGLBACKEND", "pytorch")
