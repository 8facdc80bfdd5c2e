"""The scripts behind docs/accuracy.md. Each takes a store and the names of feature sets in it."""
