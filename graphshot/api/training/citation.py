"""``train`` on Cora, CiteSeer or PubMed."""

from pathlib import Path
from typing import cast

from graphshot.api.nodes import SEEDS, NodeClassification, classify_nodes
from graphshot.api.training.options import TrainOptions
from graphshot.errors import GraphshotError
from graphshot.trainer.papers.citation.methods import NodeMethod
from graphshot.trainer.papers.citation.planetoid import NETWORKS, read_planetoid
from graphshot.trainer.results import Outcome

OTHER_PROTOCOLS = ("kg", "shots", "ways", "episodes", "graph_loss", "classes", "labels")


def run(options: TrainOptions) -> Outcome:
    name = str(options.dataset)
    network, paper = NETWORKS[name], options.recipe == "paper"
    _refuse_other_protocols(options)
    method = options.method or ("adaptive-gcn" if paper else "auto")
    result = classify_nodes(
        read_planetoid(name, options.root or Path("data", name)),
        method=cast(NodeMethod, method),
        seeds=options.seeds or SEEDS,
        device=options.device,
        gcn=network.recipe if paper else network.tuned or network.recipe,
    )
    return Outcome(
        protocol={"dataset": network.title, "split": "public"} | result.protocol,
        results=result.results,
        method=result.method,
        notes=result.notes,
        files={"predictions.csv": _predictions_csv(result)},
    )


def _refuse_other_protocols(options: TrainOptions) -> None:
    if options.recipe == "paper" and options.method == "auto":
        raise GraphshotError("--method auto is not the paper's. Leave out --method or --recipe.")
    flags = [f"--{name.replace('_', '-')}" for name in OTHER_PROTOCOLS if getattr(options, name)]
    if options.few_shot is False:
        flags.append("--zero-shot")
    if options.split not in (None, "public"):
        flags.append("--split")
    if flags:
        raise GraphshotError(
            f"A citation network has its own graph and public split. Leave out {', '.join(flags)}, "
            "or pass your own masks to graphshot.classify_nodes."
        )


def _predictions_csv(result: NodeClassification) -> bytes:
    answers = zip(result.predictions, result.probabilities.max(1), strict=True)
    rows = (f"{node},{label},{score:.4f}\n" for node, (label, score) in enumerate(answers))
    return ("node,label,score\n" + "".join(rows)).encode()
