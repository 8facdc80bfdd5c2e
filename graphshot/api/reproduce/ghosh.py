"""``reproduce ghosh``: finding the data for the paper's tables."""

from dataclasses import replace
from pathlib import Path

from graphshot.api.stores import store_url
from graphshot.api.training.experiment import Experiment
from graphshot.api.training.options import TrainOptions
from graphshot.errors import GraphshotError
from graphshot.pipeline.store import Store
from graphshot.trainer.papers.citation.tables import citation_tables
from graphshot.trainer.papers.journal import Journal
from graphshot.trainer.papers.tables import Table, write_tables
from graphshot.trainer.papers.transfer.reproduction import Reproduction
from graphshot.trainer.papers.transfer.tables import action_tables


def reproduce_ghosh(
    *,
    store: str | Path | None = None,
    out: str | Path = "reproduction",
    root: str | Path | None = None,
    seeds: int | None = None,
    device: str = "auto",
) -> list[Table]:
    """Tables 1 to 7, from the citation networks under ``root`` and the store's features.

    ``out`` gets the tables and figures 3 to 5, and lets a rerun resume.
    """
    journal, options = Journal(Path(out, "ghosh.json")), TrainOptions(store=store_url(store))
    found = Store.find(options.store)

    def open_experiment(dataset: str, **settings: str) -> Experiment:
        """On the data set's largest I3D feature set, or else on its largest."""
        sets = [own for own in (found.feature_sets() if found else []) if own.dataset == dataset]
        if not sets:
            raise GraphshotError(
                f"no {dataset} features; run `graphshot extract --dataset {dataset} --download`"
            )
        best = max(sets, key=lambda own: (own.backbone == "i3d", own.items))
        return Experiment.open(replace(options, features=best.name, device=device, **settings))  # type: ignore[arg-type]

    tables = [
        *citation_tables(Path(root) if root else None, journal, seeds, device),
        *action_tables(Reproduction(open_experiment, journal, Path(out), seeds)),
    ]
    write_tables(tables, Path(out, "ghosh"))
    return tables
