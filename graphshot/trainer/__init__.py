"""Models, losses, protocols, baselines, saved classifiers and reports."""

import os

# PyTorch's idle threads spin for milliseconds by default. With our many small operations, that
# makes training ten times slower whenever another process wants a core.
os.environ.setdefault("GOMP_SPINCOUNT", "2000")
