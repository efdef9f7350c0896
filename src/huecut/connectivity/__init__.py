"""Union-find, graphs, and the connected components of label images."""
