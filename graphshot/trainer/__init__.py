"""Models, losses, protocols, baselines, saved classifiers and reports."""
