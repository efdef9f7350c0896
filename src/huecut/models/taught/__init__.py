"""Models that learn from examples: their rule, how it is fitted, and how it labels tiles."""
