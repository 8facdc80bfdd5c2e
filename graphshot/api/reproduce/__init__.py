"""Rerunning the tables of the two papers."""
