"""The second paper's methods: enclosing balls, support vector clustering and mean shift."""
