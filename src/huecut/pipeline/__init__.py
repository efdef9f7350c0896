"""source -> scale -> predict -> clean -> measure -> write, for an image of one tile or of many."""
