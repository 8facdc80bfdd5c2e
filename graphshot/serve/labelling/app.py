"""``graphshot label``: from a folder to a running page."""

import os
import sys
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path
from urllib.parse import urlencode

from graphshot.api.extract import extract
from graphshot.api.stores import load_current, store_url
from graphshot.errors import GraphshotError
from graphshot.pipeline.store import Store
from graphshot.pipeline.store.weights import fetch_weights
from graphshot.serve.guards import TOKEN_VARIABLE, guarded_app
from graphshot.serve.labelling.files import Files
from graphshot.serve.labelling.previews import Previews
from graphshot.serve.labelling.routes import add_routes
from graphshot.serve.labelling.session import Session
from graphshot.serve.running import listen, run_app, url_of

HOST = "127.0.0.1"


def label(
    folder: str | Path | None = None,
    *,
    features: str | None = None,
    dataset: str | None = None,
    store: str | Path | None = None,
    out: str | Path = "model",
    port: int = 8765,
    device: str = "auto",
    ready: Callable[[str], None] = lambda url: None,
) -> None:
    """Serve the page until SIGTERM or Ctrl-C. ``ready`` gets its address."""
    app = guarded_app(HOST, "graphshot label", page=True, docs_url=None)
    with ExitStack() as stack:
        listener = stack.enter_context(listen(HOST, port))
        files = _open(folder, features, dataset, store_url(store), device)
        previews = stack.enter_context(closing(Previews(files)))
        session = stack.enter_context(closing(Session(files, Path(out).absolute())))
        add_routes(app, session, previews)
        # A request waits this long for the refit's thread after each of its system calls.
        sys.setswitchinterval(0.0005)
        token = os.environ.get(TOKEN_VARIABLE, "").strip()
        ready(url_of(listener) + (f"/?{urlencode({'token': token})}" if token else ""))
        run_app(app, listener)


def _open(
    folder: str | Path | None, features: str | None, dataset: str | None, url: str, device: str
) -> Files:
    failed = []
    if folder is None:
        if not Store.find(url):
            raise GraphshotError("Name the folder to label, as in `graphshot label my-pile`.")
        pooled = load_current(features, dataset=dataset, store=url, device=device)
    else:
        done = extract(folder, dataset=dataset or "folder", store=url, name=features, device=device)
        if not done.feature_set:
            example = "".join(f" {one.path}: {one.reason}." for one in done.failed[:1])
            raise GraphshotError(f"No file in {folder} can be read.{example}")
        pooled, failed = Store.open(url).load(done.feature_set), done.failed
    store = Store.open(url)
    fetch_weights(store.files, pooled.settings)
    return Files(store, pooled, failed)
