"""The page on which users see and correct results."""
