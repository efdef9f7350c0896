"""The smallest regions, of photos and of flat graphics."""
