"""Bringing a feature set up to date with its folder: what to extract, then publishing."""

from collections.abc import Callable
from pathlib import Path

from graphshot.errors import GraphshotError
from graphshot.pipeline.datasets import Listing
from graphshot.pipeline.plan import Plan
from graphshot.pipeline.store.feature_set import FeatureSet, Source, check_name
from graphshot.pipeline.store.publish import free_name, publish
from graphshot.pipeline.store.reuse import reusable_rows
from graphshot.pipeline.store.rows import Rows
from graphshot.pipeline.store.store import Store
from graphshot.pipeline.store.table import Table
from graphshot.pipeline.store.units import list_drafts, read_unit_files


class Update:
    """``current`` is the set as it stands, and ``plan`` sorts the listed files against it."""

    def __init__(
        self,
        store: Store,
        recipe: Source,
        listing: Listing,
        scan: Callable[[], Listing],
        name: str | None,
    ) -> None:
        self._store, self._recipe, self.listing, self._scan = store, recipe, listing, scan
        self._name = name and check_name(name)
        self._hashes: dict[str, str] = {}
        self._tables: dict[FeatureSet, Rows] = {}
        self._refresh()
        # These were written before this run, so any key of theirs that is not listed is outdated.
        self._outdated = {*self._units, *list_drafts(store.files, recipe.unit_folder)}

    def _refresh(self) -> None:
        # Units first: a publisher deletes them only after its table is current.
        self._units = read_unit_files(self._store.files, self._recipe.unit_folder)
        self._sets = self._store.feature_sets()
        self.current, self.plan = self._match()

    def catch_up(self) -> None:
        """Take in what workers stored. If another run has published, list the files again."""
        if self._store.feature_sets() != self._sets:
            self.listing = self._scan()
        self._refresh()

    def finish(self) -> FeatureSet | None:
        """Publish what is stored. None if there is nothing, as every file failed."""
        store, recipe = self._store, self._recipe
        while self.plan.stored:
            stem = Path(recipe.root).name if recipe.dataset == "folder" else recipe.dataset
            current = self.current
            name = (
                current.name
                if current
                else self._name or free_name(store, f"{stem}-{recipe.backbone}")
            )
            try:
                published = publish(
                    store, name, current, recipe, self.plan.stored, self.plan.failed
                )
            except Exception:
                if store.feature_sets() == self._sets:
                    raise
                published = None  # Another writer replaced a table that this one was reading.
            if published:
                self._delete_merged_units()
                return published
            self.catch_up()
        self._delete_merged_units()
        return None

    def _match(self) -> tuple[FeatureSet | None, Plan]:
        """The set that this folder updates: its own, or one whose folder has moved here."""
        recipe = self._recipe
        named = [s for s in self._sets if s.name == self._name]
        candidates = [
            s
            for s in (named if self._name else self._sets)
            if (s.dataset, s.settings) == (recipe.dataset, recipe.settings)
        ]
        for candidate in candidates:
            if candidate.root == recipe.root:
                return candidate, self._plan(candidate)
        for candidate in candidates:
            if self._name or not Path(candidate.root).exists():
                plan = self._plan(candidate)
                if plan.covers(self._rows(candidate)):
                    return candidate, plan
        if named:
            raise GraphshotError(
                f"The feature set {self._name} has other files or settings. Pass another --name."
            )
        return None, self._plan(None)

    def _plan(self, own: FeatureSet | None) -> Plan:
        rows = [*([self._rows(own)] if own else []), *self._units.values()]
        others = (other for other in self._sets if other != own)
        donors = reusable_rows(self._store, others, self._recipe.settings)
        return Plan(self.listing.root, self.listing.items, rows, donors, self._hashes)

    def _rows(self, feature_set: FeatureSet) -> Rows:
        if feature_set not in self._tables:
            self._tables[feature_set] = self._store.read(feature_set, Table.rows)
        return self._tables[feature_set]

    def _delete_merged_units(self) -> None:
        merged = {item.key for item, _ in [*self.plan.stored, *self.plan.failed]}
        contents = {path: {*rows.keys, *rows.failures} for path, rows in self._units.items()}
        drafts = list_drafts(self._store.files, self._recipe.unit_folder)
        contents |= {path: {key} for path, key in drafts.items()}
        done = [path for path, keys in contents.items() if keys <= merged or path in self._outdated]
        self._store.files.delete(*done)
