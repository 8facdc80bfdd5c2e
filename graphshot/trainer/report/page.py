"""Filling in the report's template."""

import jinja2

from graphshot.trainer.report.errors import study_errors
from graphshot.trainer.report.graph import draw_graph
from graphshot.trainer.report.pictures import data_url
from graphshot.trainer.results import Outcome, protocol_rows


def render_report(outcome: Outcome) -> str:
    """The page has no script and loads nothing. Parts that the outcome lacks are left out."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pictures = {name: data for name, data in outcome.files.items() if name.endswith(".png")}
    page = environment.get_template("report.html").render(
        outcome=outcome,
        protocol=protocol_rows(outcome.protocol),
        saved=next((score for score in outcome.results if score.method == outcome.method), None),
        errors=outcome.predictions and study_errors(outcome.predictions),
        graph=outcome.class_graph and draw_graph(*outcome.class_graph),
        pictures={name: data_url(data, "png") for name, data in pictures.items()},
        other_files=[name for name in outcome.files if name not in pictures],
    )
    return page.encode(errors="replace").decode()  # File names need not be valid Unicode.
