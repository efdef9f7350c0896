"""How likely it is that two touching regions are different things."""
