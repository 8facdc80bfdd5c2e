"""What people said about their files, kept apart from the vectors. See docs/labels.md."""

from graphshot.pipeline.labels.journal import Journal
from graphshot.pipeline.labels.labels import NO, UNKNOWN, YES, Label, Labels

__all__ = ["NO", "UNKNOWN", "YES", "Journal", "Label", "Labels"]
