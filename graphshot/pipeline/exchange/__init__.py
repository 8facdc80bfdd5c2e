"""The file formats of ``export`` and ``import``."""
