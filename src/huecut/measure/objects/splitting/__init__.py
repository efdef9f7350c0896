"""`split`: clumps are cut into the basins of their distance map, which then join into objects."""
