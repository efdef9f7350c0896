"""The default method: colour classes with nothing to tune."""
