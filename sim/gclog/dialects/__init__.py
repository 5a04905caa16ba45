"""Each collector's lines: the rules that read them, and the writer that writes them."""
