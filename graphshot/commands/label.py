import os
import sys
import threading
import webbrowser
from typing import Any

import click

from graphshot.commands.shared import (
    PATH,
    common_options,
    device_option,
    feature_set_options,
    show,
)


@click.command()
@click.argument("folder", type=PATH, required=False)
@click.option("--out", type=PATH, default="model", show_default=True, help="Where Save writes.")
@click.option("--port", type=click.IntRange(0, 65535), default=8765, show_default=True)
@device_option
@feature_set_options
@common_options
def label(as_json: bool, **options: Any) -> None:
    """Open a page on which to see, search and label the files in FOLDER.

    Without FOLDER, it opens a feature set that is already in the store.
    """
    from graphshot.serve.labelling.app import label

    def ready(url: str) -> None:
        show({"url": url}, as_json, f"Open {url} to label. Ctrl-C stops it; labels are kept.")
        # Without a desktop, webbrowser would start a text browser in this terminal.
        desktop = sys.platform != "linux" or os.environ.keys() & {"DISPLAY", "WAYLAND_DISPLAY"}
        if desktop and sys.stdout.isatty() and not as_json:
            threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()

    label(**options, ready=ready)
