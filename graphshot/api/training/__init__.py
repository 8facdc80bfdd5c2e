"""The routes of ``train``: each loads what its protocol needs and returns an outcome."""
