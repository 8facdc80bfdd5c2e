"""Features for files that need not be in the store, and that do not end up there."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from graphshot.pipeline.datasets import Listing
from graphshot.pipeline.devices import resolve_devices
from graphshot.pipeline.items import Failure, Item
from graphshot.pipeline.plan import Plan
from graphshot.pipeline.settings import Settings
from graphshot.pipeline.store import Store
from graphshot.pipeline.store.feature_set import Source
from graphshot.pipeline.store.reuse import reusable_rows
from graphshot.pipeline.store.rows import Location
from graphshot.pipeline.store.units import read_unit_files
from graphshot.workers.coordinator import Coordinator
from graphshot.workers.local import LocalExecutor


@contextmanager
def features_of(
    listing: Listing, settings: tuple[Settings, ...], store: Store | None, device: str, half: bool
) -> Iterator[tuple[list[tuple[Item, Location]], list[Failure]]]:
    """Where each item's vectors are, and the failures. What ``store`` holds is reused."""
    donors = [*reusable_rows(store, store.feature_sets(), settings)] if store else []
    hashes: dict[str, str] = {}
    plan, failed = Plan(listing.root, listing.items, [], donors, hashes), listing.unreadable
    with tempfile.TemporaryDirectory() as folder:
        if plan.pending:
            scratch = Store.create(Path(folder))
            recipe = Source("folder", str(listing.root), settings)
            executor = LocalExecutor(scratch.url, resolve_devices(device))
            failed = (
                failed + Coordinator(scratch, recipe, half, executor).run(plan.pending).unreadable
            )
            extracted = read_unit_files(scratch.files, recipe.unit_folder)
            plan = Plan(listing.root, listing.items, [*extracted.values()], donors, hashes)
        yield plan.stored, failed + [Failure(item.path, reason) for item, reason in plan.failed]
