"""What the two kernel methods, mean shift and support vector clustering, are built from."""
