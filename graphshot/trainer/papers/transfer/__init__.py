"""Transfer from training classes to test classes over a graph (Ghosh et al.)."""
