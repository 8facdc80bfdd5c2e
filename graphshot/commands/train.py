from typing import TYPE_CHECKING, Any

import click

from graphshot.commands.shared import (
    PATH,
    POSITIVE,
    broker_option,
    columns,
    common_options,
    describe_protocol,
    describe_scores,
    device_option,
    feature_set_options,
    show,
)

if TYPE_CHECKING:
    from graphshot.api.train import Training
    from graphshot.trainer.results import ClassScore

METHODS = ["auto", "adaptive-gcn", "gcn", "gnn", "class-mean", "ridge"]
FEW_CLASSES = 10
JOBS = {
    "A classifier for your own files": "out classes labels method",
    "To see how far fewer labels would get you": "few_shot shots seeds",
    "Transfer to held-out classes (Ghosh et al.)": "kg split recipe text_vectors senses "
    "unlabelled broker",
    "Few-shot episodes (Shen et al.; also --kg wordnet)": "ways episodes graph_loss device",
    "Citation networks (with --dataset cora, citeseer or pubmed)": "root",
}


class ByJob(click.Command):
    """Its help lists each flag under the job that it is mainly for."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        records = {param.name: param.get_help_record(ctx) for param in self.get_params(ctx)}
        sections = {job: [records.pop(n) for n in names.split()] for job, names in JOBS.items()}
        for job, rows in (sections | {"Every job": [*records.values()]}).items():
            with formatter.section(job):
                formatter.write_dl([row for row in rows if row])


@click.command(cls=ByJob)
@click.option("--out", type=PATH, default="model", show_default=True, help="The folder to write.")
@click.option("--classes", type=PATH, help="Class names, with optional descriptions.")
@click.option("--labels", type=PATH, help="A table of path, label and optional group.")
@click.option("--method", type=click.Choice(METHODS), metavar="NAME", help=", ".join(METHODS) + ".")
@click.option("--few-shot/--zero-shot", default=None, help="Learn from a few examples, or none.")
@click.option("--shots", type=POSITIVE, metavar="N", help="Examples a class (5; 1 for the GNN).")
@click.option("--seeds", type=POSITIVE, metavar="N", help="Draws or runs to average.")
@click.option("--kg", metavar="NAME[+NAME…]", help="a-kg, v-kg, vn-kg, wordnet or a graph file.")
@click.option(
    "--split",
    metavar="NAME|FILE",
    help="Which classes are tested: ghosh, truze, random, half, official, base-to-novel, "
    "generalised[:NAME], or a file or folder of lists.",
)
@click.option(
    "--recipe",
    type=click.Choice(["default", "paper"]),
    default="default",
    help="Our variant of a paper's method, or the method as published.",
)
@click.option("--text-vectors", type=PATH, help="Your own vectors for the class names.")
@click.option("--senses", type=PATH, help="WordNet senses for the class names.")
@click.option("--unlabelled", is_flag=True, help="With --kg, learn from the test files unlabelled.")
@click.option("--ways", type=click.IntRange(min=2), metavar="N", help="Classes an episode.")
@click.option("--episodes", type=POSITIVE, metavar="N", help="Episodes to evaluate on.")
@click.option("--graph-loss", metavar="FORM", help="none, distance or similarity.")
@click.option("--root", type=PATH, help="The folder of the network's files.")
@feature_set_options
@device_option
@broker_option
@common_options
def train(as_json: bool, **options: Any) -> None:
    """Train a classifier on stored features, and estimate its accuracy."""
    import graphshot
    from graphshot.trainer.results import headings

    result = graphshot.train(**options)
    protocol = describe_protocol(result.protocol)
    measure, counted = headings(result.protocol)
    saved = f"Saved {result.method} to {result.model}. " if result.model else ""
    parts = [
        result.verdict,
        _listed("What to do next:", result.next_steps),
        describe_scores(result.results, measure),
        _describe_classes(result.per_class, counted),
        _listed("Notes:", result.notes),
        protocol,
        f"{saved}Report: {result.report}",
    ]
    if as_json:
        click.echo(protocol, err=True)
    show(summarise(result), as_json, "\n\n".join(filter(None, parts)))


def _listed(heading: str, sentences: list[str]) -> str:
    return "\n- ".join([heading, *sentences]) if sentences else ""


def _describe_classes(classes: "list[ClassScore]", counted: str) -> str:
    few = len(classes) <= FEW_CLASSES
    heading = ("Class" if few else "Weakest classes", counted, "Precision, %", "Recall, %")
    rows = [one.cells() for one in classes[: FEW_CLASSES if few else FEW_CLASSES // 2]]
    return columns([heading, *rows]) if rows else ""


def summarise(training: "Training") -> dict[str, Any]:
    return {key: value for key, value in vars(training).items() if key != "classifier"}
