"""One declaration for each metric, and the store of rendered series."""
