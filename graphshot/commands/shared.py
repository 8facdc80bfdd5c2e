"""Options and output that every command has."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, is_dataclass
from pathlib import Path
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])
PATH = click.Path(path_type=Path)
POSITIVE = click.IntRange(min=1)
LISTED_FAILURES = 50

broker_option = click.option(
    "--broker", metavar="URL", envvar="GRAPHSHOT_BROKER", help="Use the workers on this Redis."
)
device_option = click.option("--device", default="auto", help="auto, cpu, cuda, cuda:N or mps.")


def common_options(command: Command) -> Command:
    """Adds ``store`` and ``as_json``."""
    command = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")(
        command
    )
    return click.option(
        "--store",
        metavar="PATH|URL",
        default="features.zarr",
        envvar="GRAPHSHOT_STORE",
        show_default=True,
        show_envvar=True,
        help="The feature store.",
    )(command)


def feature_set_options(command: Command) -> Command:
    """Adds ``features`` and ``dataset``."""
    command = click.option("--dataset", help="Use this dataset's feature set.")(command)
    return click.option("--features", metavar="NAME", help="Use this feature set.")(command)


def show(result: Any, as_json: bool, text: str) -> None:
    """Print a dataclass or dict as JSON, or ``text`` for a person."""
    click.echo(json.dumps(result, default=_plain) if as_json else text)


def _plain(value: Any) -> Any:
    return asdict(value) if is_dataclass(value) and not isinstance(value, type) else str(value)


def columns(rows: Iterable[Sequence[object]]) -> str:
    """Lay rows out in aligned columns."""
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def finish(failed: Sequence[Any]) -> None:
    """List the files that failed, and exit with 3 if there are any."""
    for failure in failed[:LISTED_FAILURES]:
        click.echo(f"Failed: {failure.path}: {failure.reason}", err=True)
    if len(failed) > LISTED_FAILURES:
        click.echo(f"… and {len(failed) - LISTED_FAILURES:,} more; --json lists all.", err=True)
    if failed:
        raise click.exceptions.Exit(3)


class NumberOr(click.ParamType):
    """A number, or one word in its place."""

    def __init__(self, number: click.ParamType, word: str) -> None:
        self.number, self.word, self.name = number, word, f"N|{word}"

    def get_metavar(self, param: click.Parameter, ctx: click.Context) -> str:
        return self.name

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return value if value == self.word else self.number.convert(value, param, ctx)


def describe_scores(scores: Sequence[Any], measure: str = "Accuracy") -> str:
    rows = [(score.method, score, score.note) for score in scores]
    return columns([("Method", f"{measure}, % (95% interval)", ""), *rows]) if rows else ""


def describe_protocol(protocol: dict[str, Any]) -> str:
    from graphshot.trainer.results import protocol_rows

    return columns((f"{key}:", words) for key, words in protocol_rows(protocol))
