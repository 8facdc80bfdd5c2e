"""The ``auto`` method: names, examples and graphs, weighed on the user's own labels."""
