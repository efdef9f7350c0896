"""The objects that classes hold: found as runs, parted where they touch, and measured."""
