"""The ``graphshot`` program."""

import atexit
import gc
import logging
import os
import sys
from importlib import import_module
from typing import Any

import click

from graphshot.errors import NO_WINDOWS, GraphshotError
from graphshot.version import __version__

COMMANDS = {
    "extract": "extract:extract",
    "train": "train:train",
    "predict": "predict:predict",
    "label": "label:label",
    "search": "search:search",
    "serve": "serve:serve",
    "status": "status:status",
    "doctor": "doctor:doctor",
    "kg": "kg:kg",
    "export": "exchange:export",
    "import": "exchange:import_",
    "worker": "worker:worker",
    "train-encoder": "encoder:train_encoder",
    "reproduce": "reproduce:reproduce",
    "demo": "demo:demo",
}
log = logging.getLogger("graphshot")


def _set_verbosity(ctx: click.Context, param: click.Parameter, verbose: bool) -> None:
    if verbose:
        log.setLevel(logging.DEBUG)


VERBOSE = click.Option(
    ["--verbose"],
    is_flag=True,
    expose_value=False,
    is_eager=True,
    callback=_set_verbosity,
    help="Log more, and show tracebacks.",
)


def _with_verbose(command: click.Command) -> click.Command:
    if VERBOSE not in command.params:
        command.params.append(VERBOSE)
        for part in getattr(command, "commands", {}).values():
            _with_verbose(part)
    return command


def _explain(error: Exception) -> str:
    if isinstance(error, GraphshotError):
        return str(error)
    if isinstance(error, OSError):
        return f"{error}. Check the path, permissions and space."
    if isinstance(error, MemoryError):
        return "This machine ran out of memory. Free some, or use fewer files."
    cause = " ".join(f"{type(error).__name__}: {error}".split())[:200]
    return f"This is a bug in graphshot ({cause}). Run again with --verbose to see the traceback."


class Program(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module, _, name = COMMANDS[cmd_name].partition(":")
        return _with_verbose(getattr(import_module(f"graphshot.commands.{module}"), name))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (BrokenPipeError, click.ClickException, click.Abort, click.exceptions.Exit):
            raise
        except Exception as error:
            log.debug("The command failed.", exc_info=True)
            raise click.ClickException(_explain(error)) from None
        except KeyboardInterrupt:
            click.echo("\nStopped. Run the same command again to resume.", err=True)
            ctx.exit(130)


class StderrHandler(logging.Handler):
    """Writes above any progress bar."""

    def emit(self, record: logging.LogRecord) -> None:
        from tqdm import tqdm

        tqdm.write(self.format(record), file=sys.stderr)


@click.group(cls=Program, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="graphshot")
@click.option("--verbose", is_flag=True, hidden=True)
def main(verbose: bool) -> None:
    """Turn videos and images into classifiers for classes with few labels or none."""
    if sys.platform == "win32":
        raise click.ClickException(NO_WINDOWS)
    if click.get_current_context().invoked_subcommand in ("extract", "train"):
        gc.set_threshold(100_000)  # Collecting among a large folder's items took a tenth of a run.
    atexit.register(gc.freeze)  # The collection at exit took a tenth of a short one.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")  # Idle threads sleep, and do not spin.
    log.setLevel(logging.DEBUG if verbose else logging.INFO)
    log.handlers, log.propagate = [StderrHandler()], False
