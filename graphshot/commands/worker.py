from pathlib import Path

import click

from graphshot.commands.shared import PATH, common_options, device_option, show


@click.command()
@click.option("--broker", metavar="URL", envvar="GRAPHSHOT_BROKER", required=True, show_envvar=True)
@click.option("--root", "roots", type=PATH, multiple=True, help="A folder that it may read.")
@device_option
@click.option("--queues", default="extract,kg", show_default=True)
@common_options
def worker(
    broker: str, roots: tuple[Path, ...], device: str, queues: str, store: str, as_json: bool
) -> None:
    """Serve a cluster: one process for each GPU, or one for the CPU."""
    import graphshot

    names = [name.strip() for name in queues.split(",")]
    graphshot.run_worker(broker, roots=roots, store=store, device=device, queues=names)
    show({"stopped": True}, as_json, "Stopped.")
