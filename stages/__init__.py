"""Texts to tables and arrays. Private: the public API is `hgcn_pipeline.__all__`."""
