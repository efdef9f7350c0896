"""The public calls. `huecut` itself exports them."""
