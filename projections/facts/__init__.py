"""Facts: statements as they are folded, and their history as it is derived on reading."""
