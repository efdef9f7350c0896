"""What label images hold, and their clean-up."""
