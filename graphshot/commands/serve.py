from typing import Any

import click

from graphshot.commands.predict import precision_option, typed_store
from graphshot.commands.shared import PATH, common_options, device_option, show


@click.command()
@click.option("--model", type=PATH, required=True, help="The folder that train wrote.")
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    help="An address that other machines can reach needs a token in GRAPHSHOT_TOKEN.",
)
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True)
@device_option
@precision_option
@common_options
def serve(as_json: bool, store: str, **options: Any) -> None:
    """Label uploaded videos and images over HTTP."""
    from graphshot.serve import app

    def ready(url: str) -> None:
        show({"url": url}, as_json, f"Serving on {url}. Try it at {url}/docs; Ctrl-C stops it.")

    app.serve(**options, store=typed_store(store), ready=ready)
