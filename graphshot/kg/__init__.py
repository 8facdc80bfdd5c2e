"""Knowledge graphs over classes."""
