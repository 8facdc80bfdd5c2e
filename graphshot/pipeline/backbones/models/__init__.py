"""The built-in backbones: one module each, named after it, that defines ``BACKBONE``."""
