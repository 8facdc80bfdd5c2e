"""``train`` on Cora, CiteSeer or PubMed."""

from pathlib import Path

from graphshot.api.training.options import TrainOptions
from graphshot.errors import GraphshotError
from graphshot.trainer.papers.citation.program import SEEDS, train_on_citations
from graphshot.trainer.results import Outcome

FLAGS = {"dataset", "root", "method", "recipe", "split", "seeds", "device"}


def run(options: TrainOptions) -> Outcome:
    name, paper = str(options.dataset), options.recipe == "paper"
    if paper and options.method == "auto":
        raise GraphshotError("--method auto is not the paper's. Leave out --method or --recipe.")
    if options.split != "public":
        options.allow_only(FLAGS - {"split"}, "a citation network, which has its public split")
    root, seeds = options.root or Path("data", name), options.seeds or SEEDS
    method = options.method or ("adaptive-gcn" if paper else "auto")
    return train_on_citations(name, root, method, paper, seeds, options.device)
