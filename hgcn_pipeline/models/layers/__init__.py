"""The operators of HGCN-RN, as DGL message passing."""
