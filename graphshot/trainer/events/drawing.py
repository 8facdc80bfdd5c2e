"""Timelines drawn beside the truth."""

import io
from collections.abc import Sequence
from dataclasses import replace
from warnings import catch_warnings

from graphshot.trainer.events.evaluation import Trial

MOST_DRAWN = 12
LONGEST_NAME = 60


def draw_timelines(trials: list[Trial], classes: Sequence[str]) -> bytes:
    """A PNG with two bars for each of the recordings that have the most events."""
    from matplotlib import colormaps, rc_context
    from matplotlib.figure import Figure
    from matplotlib.patches import Patch

    rows: dict[str, Trial] = {}
    for one, found in trials:  # A recording may have been tested in two halves.
        half, earlier = rows.get(one.path, (one.only(0, 0), []))
        rows[one.path] = Trial(replace(one, events=half.events + one.events), earlier + found)
    shown = sorted(rows.values(), key=lambda t: -len(t.recording.events + t.found))[:MOST_DRAWN]
    palette = colormaps["tab10" if len(classes) <= 10 else "tab20"]
    colours = {name: palette(number % palette.N) for number, name in enumerate(classes)}
    with rc_context({"text.parse_math": False, "font.size": 9}), catch_warnings(action="ignore"):
        figure = Figure(
            (10, 0.9 * len(shown) + 0.25 * len(classes) / 4 + 0.5), layout="constrained"
        )
        for axes, (one, found) in zip(
            figure.subplots(len(shown), squeeze=False)[:, 0], shown, strict=True
        ):
            for row, events in enumerate((found, one.events)):
                for event in events:
                    # Events at one moment share the bar's height.
                    along = sorted(
                        {e.label for e in events if e.start < event.end and e.end > event.start}
                        | {event.label}
                    )
                    height, colour = 0.8 / len(along), colours[event.label]
                    band = row - 0.4 + height * along.index(event.label), height
                    axes.broken_barh([(event.start, event.end - event.start)], band, color=colour)
            axes.set(xlim=(0, one.edges[-1]), ylim=(-0.5, 1.5))
            axes.set_yticks([0, 1], ["found", "labelled"])
            axes.set_title(_shortened(one.path), loc="left", fontsize=9)
            axes.spines[["top", "right", "left"]].set_visible(False)
        axes.set_xlabel("seconds")
        patches = [Patch(color=colour) for colour in colours.values()]
        names = [f" {_shortened(name)}" for name in classes]
        figure.legend(patches, names, loc="outside upper center", ncols=4, frameon=False)
        figure.savefig(picture := io.BytesIO(), dpi=110)
    return picture.getvalue()


def _shortened(name: str) -> str:
    return name.encode(errors="replace").decode()[-LONGEST_NAME:]
