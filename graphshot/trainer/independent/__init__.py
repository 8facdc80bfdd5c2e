"""Classes that do not exclude each other: several labels for a file, or one against a pile."""
