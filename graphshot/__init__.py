"""Turn videos and images into classifiers for classes with few labels or none."""
