"""The tables of Ghosh et al., "Learning Graphs for Knowledge Transfer with Limited Labels"."""

from pathlib import Path
from typing import Any

from graphshot.api.reproduce.actions import Actions
from graphshot.api.reproduce.citation import citation_tables
from graphshot.api.reproduce.journal import Journal
from graphshot.api.stores import store_url
from graphshot.trainer.results import Table

SEEDS = 3
FUSED = "a-kg+vn-kg+v-kg"
NO_UPDATE: dict[str, Any] = {"update_every": None}
NO_TRIPLET: dict[str, Any] = {"triplet_weight": 0}
FIXED = NO_UPDATE | NO_TRIPLET

# The paper's figures. In table 3: with a fixed graph, then with an adaptive one.
TABLE_3 = {
    "ucf101": {"a-kg": (49.14, 53.27), "v-kg": (57.04, 60.57), FUSED: (64.24, 65.49)},
    "hmdb51": {"a-kg": (38.01, 41.05), "v-kg": (45.07, 48.07), FUSED: (47.69, 49.17)},
}
TABLE_4 = {
    "fixed graph": (57.04, FIXED),
    "triplet loss": (58.57, NO_UPDATE),
    "update": (59.39, NO_TRIPLET),
    "both": (60.57, {}),
}
TABLE_5 = {10: 52.89, 20: 50.17, 30: 54.41, 40: 50.72, 50: 48.71}
TABLE_6 = {(5, 10): 49.22, (15, 20): 48.74, (9, 11): 51.51, (9, 14): 54.41, (9, 19): 49.27}
TABLE_7A = {"ucf101": (50.13, 53.27), "hmdb51": (40.77, 41.05)}
TABLE_7B = 54.4


def reproduce_ghosh(
    *,
    store: str | Path | None = None,
    out: str | Path = "reproduction",
    root: str | Path | None = None,
    seeds: int | None = None,
    device: str = "auto",
) -> list[Table]:
    """Tables 1 to 7, from the citation networks under ``root`` and the store's features.

    ``out`` gets figures 3 to 5, and lets a rerun resume.
    """
    journal = Journal(Path(out, "ghosh.json"))
    actions = {
        dataset: Actions(dataset, store_url(store), journal, Path(out), seeds or SEEDS, device)
        for dataset in TABLE_3
    }
    protocol = (
        f"Mean class accuracy; seeds: {seeds or SEEDS}. a-kg is zero-shot, and v-kg has 5 shots. "
        "The split is our reconstruction of the paper's, or half the classes of a subset."
    )
    return [
        *citation_tables(Path(root) if root else None, journal, seeds, device),
        *(_table_3(own, protocol) for own in actions.values()),
        *_ablations(actions["ucf101"], protocol),
        *_table_7(actions, protocol),
    ]


def _table_3(actions: Actions, protocol: str) -> Table:
    rows = []
    for kg, (fixed, adaptive) in TABLE_3[actions.dataset].items():
        baseline = "ridge" if kg == "a-kg" else "class-mean"
        rows += [
            actions.row(f"{kg}, fixed graph", fixed, kg, **FIXED),
            learned := actions.row(f"{kg}, adaptive", adaptive, kg),
            actions.row(f"{kg}, our default", None, kg, "default"),
            actions.row(f"{kg}, {baseline}", None, kg, baseline),
        ]
        if learned.ours and kg != FUSED:
            actions.draw_classes(kg, {"adaptive": {}, "fixed graph": FIXED})
    return Table(f"Table 3: {actions.dataset.upper()} by input graph", protocol, rows)


def _ablations(ucf: Actions, protocol: str) -> list[Table]:
    parts = [ucf.row(name, paper, "v-kg", **changes) for name, (paper, changes) in TABLE_4.items()]
    periods = [
        ucf.row(f"every {epochs} epochs", paper, "a-kg", subsets=True, update_every=epochs)
        for epochs, paper in TABLE_5.items()
    ]
    negatives = [
        ucf.row(f"ranks {first} to {last}", paper, "a-kg", subsets=True, negatives=(first, last))
        for (first, last), paper in TABLE_6.items()
    ]
    return [
        Table("Table 4: the triplet loss and the update, UCF101, v-kg", protocol, parts),
        Table("Table 5: epochs between updates, UCF101, a-kg", _on_subsets(protocol), periods),
        Table("Table 6: the negative set, UCF101, a-kg", _on_subsets(protocol), negatives),
    ]


def _table_7(actions: dict[str, Actions], protocol: str) -> list[Table]:
    whole = [
        row
        for dataset, (fixed, adaptive) in TABLE_7A.items()
        for row in (
            actions[dataset].row(f"{dataset}, fixed graph", fixed, "a-kg", **FIXED),
            actions[dataset].row(f"{dataset}, adaptive", adaptive, "a-kg"),
            actions[dataset].row(f"{dataset}, our default", None, "a-kg", "default"),
            actions[dataset].row(f"{dataset}, ridge", None, "a-kg", "ridge"),
        )
    ]
    subsets = [
        actions["ucf101"].row("adaptive", TABLE_7B, "a-kg", subsets=True),
        actions["ucf101"].row("our default", None, "a-kg", "default", subsets=True),
        actions["ucf101"].row("ridge", None, "a-kg", "ridge", subsets=True),
    ]
    return [
        Table("Table 7a: zero-shot, all test classes", protocol, whole),
        Table("Table 7b: zero-shot, UCF101", _on_subsets(protocol), subsets),
    ]


def _on_subsets(protocol: str) -> str:
    return f"{protocol} Averaged over ten random subsets of 20 in 23 test classes."
