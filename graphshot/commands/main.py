"""The ``graphshot`` program."""

import logging
import sys
from importlib import import_module
from typing import Any

import click

from graphshot.errors import GraphshotError
from graphshot.version import __version__

COMMANDS = {
    "extract": "extract:extract",
    "train": "train:train",
    "predict": "predict:predict",
    "status": "status:status",
    "kg": "kg:kg",
    "export": "exchange:export",
    "import": "exchange:import_",
    "worker": "worker:worker",
    "train-encoder": "encoder:train_encoder",
    "reproduce": "reproduce:reproduce",
    "demo": "demo:demo",
}


class Program(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module, _, name = COMMANDS[cmd_name].partition(":")
        return getattr(import_module(f"graphshot.commands.{module}"), name)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except GraphshotError as error:
            raise click.ClickException(str(error)) from None
        except OSError as error:
            raise click.ClickException(f"{error}. Check the path, permissions and space.") from None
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
def main() -> None:
    """Turn videos and images into classifiers for classes with few labels or none."""
    logger = logging.getLogger("graphshot")
    logger.setLevel(logging.INFO)
    logger.handlers, logger.propagate = [StderrHandler()], False
