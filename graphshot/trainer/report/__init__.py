"""One HTML file that shows a training run, and works offline."""

from graphshot.trainer.report.page import render_report

__all__ = ["render_report"]
