"""Filling in the report's template."""

import jinja2

from graphshot.trainer.evaluation.review import class_scores
from graphshot.trainer.report.errors import mistakes, study_errors
from graphshot.trainer.report.graph import draw_graph
from graphshot.trainer.report.pictures import data_url, thumbnails
from graphshot.trainer.results import Card, Gallery, Outcome, headings, protocol_rows

MOST_CARDS, MOST_SETS, MOST_IN_A_SET = 18, 24, 4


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
    galleries = outcome.galleries
    if outcome.predictions:
        suspects = (g.sets.get("", []) for g in galleries if g.key == "suspects")
        shown = {card.path for cards in suspects for card in cards}
        galleries = [*galleries, mistakes(outcome.predictions, shown)]
    page = environment.get_template("report.html").render(
        outcome=outcome,
        protocol=protocol_rows(outcome.protocol),
        saved=next((score for score in outcome.results if score.method == outcome.method), None),
        headings=headings(outcome.protocol),
        per_class=outcome.per_class or class_scores(outcome.predictions),
        errors=outcome.predictions and study_errors(outcome.predictions),
        galleries=[(gallery, _illustrated(gallery)) for gallery in galleries if gallery.sets],
        graph=outcome.class_graph and draw_graph(*outcome.class_graph),
        pictures={name: data_url(data, "png") for name, data in pictures.items()},
        other_files=[name for name in outcome.files if name not in pictures],
    )
    return page.encode(errors="replace").decode()  # File names need not be valid Unicode.


def _illustrated(gallery: Gallery) -> dict[str, list[tuple[Card, str]]]:
    """The cards to show under each heading, with their thumbnails."""
    first = [*gallery.sets.items()][:MOST_SETS]
    sets = {name: cards[: MOST_IN_A_SET if name else MOST_CARDS] for name, cards in first}
    pictures = iter(thumbnails(gallery.root, [c.path for cards in sets.values() for c in cards]))
    return {name: [(card, next(pictures)) for card in cards] for name, cards in sets.items()}
