"""Tables 3 to 7 of Ghosh et al., "Learning Graphs for Knowledge Transfer with Limited Labels"."""

from functools import partial
from typing import Any

from graphshot.trainer.papers.tables import Row, Table
from graphshot.trainer.papers.transfer.reproduction import Reproduction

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
TABLE_7A: dict[str, tuple[str, dict[str, Any], dict[str, float]]] = {
    "ESZSL": ("eszsl", {}, {"ucf101": 35.27, "hmdb51": 34.16}),
    "DEM": ("dem", {}, {"ucf101": 34.26, "hmdb51": 35.26}),
    "TS-GCN, without objects": ("ts-gcn", {}, {"ucf101": 44.5}),
    "GLCN": ("paper", FIXED | {"network": "glcn"}, {"ucf101": 49.96, "hmdb51": 37.06}),
    "fixed graph": ("paper", FIXED, {"ucf101": 50.13, "hmdb51": 40.77}),
    "adaptive": ("paper", {}, {"ucf101": 53.27, "hmdb51": 41.05}),
    "our default": ("default", {}, {}),
    "ridge": ("ridge", {}, {}),
}
TABLE_7B = {"Action2vec": 36.5, "TARN": 42.7, "Mettes and Snoek": 51.2, "UR": 53.8}


def action_tables(runs: Reproduction) -> list[Table]:
    shared = (
        f"Mean class accuracy with plain class names; seeds: {runs.seeds}. a-kg is zero-shot, and "
        "v-kg has 5 shots. The paper selects its settings on test classes, and we do not."
    )
    whole = f"{shared} The split is our reconstruction of the paper's, or half of a subset."
    subsets = f"{whole} Averaged over ten random subsets of 20 in 23 test classes."
    on_subsets = partial(runs.row, part="subsets")
    tables = [
        Table(f"Table 3: {dataset.upper()} by input graph", whole, _table_3(runs, dataset))
        for dataset in TABLE_3
    ]
    parts = [runs.row(name, paper, kg="v-kg", **own) for name, (paper, own) in TABLE_4.items()]
    periods = [on_subsets(f"every {n} epochs", own, update_every=n) for n, own in TABLE_5.items()]
    negatives = [
        on_subsets(f"ranks {first} to {last}", paper, negatives=(first, last))
        for (first, last), paper in TABLE_6.items()
    ]
    rivals = [
        *(Row(name, paper, note="quoted from the paper") for name, paper in TABLE_7B.items()),
        on_subsets("adaptive", 54.4),
        on_subsets("our default", None, "default"),
        on_subsets("ridge", None, "ridge"),
    ]
    return [
        *tables,
        Table("Table 4: the triplet loss and the update, UCF101, v-kg", whole, parts),
        Table("Table 5: epochs between updates, UCF101, a-kg", subsets, periods),
        Table("Table 6: the negative set, UCF101, a-kg", subsets, negatives),
        Table("Table 7a: zero-shot, all test classes", whole, _table_7a(runs, None)),
        Table("Table 7b: zero-shot, UCF101", subsets, rivals),
        Table("Table 7a again, on the TruZe split", shared, _table_7a(runs, "truze")),
    ]


def _table_3(runs: Reproduction, dataset: str) -> list[Row]:
    rows = []
    for kg, (fixed, adaptive) in TABLE_3[dataset].items():
        row = partial(runs.row, dataset=dataset, kg=kg)
        rows += [
            row(f"{kg}, fixed graph", fixed, **FIXED),
            row(f"{kg}, adaptive", adaptive),
            row(f"{kg}, our default", None, "default"),
            row(f"{kg}, ridge", None, "ridge"),
            row(f"{kg}, class-mean", None, "class-mean"),
        ]
    return rows


def _table_7a(runs: Reproduction, split: str | None) -> list[Row]:
    return [
        runs.row(
            f"{dataset}, {label}",
            None if split else paper.get(dataset),
            method,
            dataset=dataset,
            split=split,
            **changes,
        )
        for dataset in TABLE_3
        for label, (method, changes, paper) in TABLE_7A.items()
    ]
