"""Running extraction: the coordinator, its executors and the worker process."""
