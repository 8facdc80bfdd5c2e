"""A sheet of episodes that a method got right and wrong (Shen, figures 3 and 4)."""

import logging
from pathlib import Path

import numpy as np

from graphshot.errors import BadFileError
from graphshot.kg.picture import new_figure, node_label, to_png
from graphshot.pipeline.collection import Collection
from graphshot.trainer.papers.episodic.episodes import Episodes, Scorer, predict

log = logging.getLogger(__name__)
EXAMPLES = 4
CANDIDATES = 200
SUPPORTS_SHOWN = 8
RIGHT, WRONG = "#0a7d32", "#c62828"


def draw_examples(scorer: Scorer, episodes: Episodes, items: Collection) -> bytes | None:
    """A PNG of the first right and the first wrong answers, if the files are at hand."""
    if not items.root:
        return None
    from graphshot.pipeline.thumbnails import thumbnail

    names = [node_label(name) for name in items.classes]
    episodes = episodes.thinned(1)
    tasks, answers = episodes.tasks[:CANDIDATES], episodes.answers[:CANDIDATES, 0]
    chosen = predict(scorer, tasks)[:, 0]
    shown = [
        row
        for hit in (True, False)
        for row in np.flatnonzero((chosen == answers) == hit)[:EXAMPLES]
    ]
    columns = min(tasks.classes.shape[1], SUPPORTS_SHOWN)
    figure = new_figure(1.5 * (columns + 1), 1.65 * len(shown) + 0.4, layout="constrained")
    figure.suptitle("Each query, and a support of each class")
    grid = figure.subplots(len(shown), columns + 1, squeeze=False)
    for axes, row in zip(grid, shown, strict=True):
        colour = RIGHT if chosen[row] == answers[row] else WRONG
        label = [names[number][:22] for number in tasks.classes[row]]
        verdict = "right" if colour == RIGHT else "wrong"
        cells = [(tasks.queries[row, 0], f"query, {verdict}\n{label[answers[row]]}", colour)]
        ways = list(dict.fromkeys([answers[row], chosen[row], *range(columns)]))[:columns]
        for way in sorted(ways):
            mark = ("chosen\n", colour) if way == chosen[row] else ("", "black")
            cells.append((tasks.supports[row, way, 0], mark[0] + label[way], mark[1]))
        for axis, (item, title, ink) in zip(axes, cells, strict=True):
            try:
                axis.imshow(thumbnail(Path(items.root, items.paths[item]), 128))
            except (BadFileError, OSError) as error:
                log.warning("No sheet of examples: %s", error)
                return None
            axis.set_title(title, fontsize=8, color=ink, parse_math=False)
            axis.set_axis_off()
    return to_png(figure)
