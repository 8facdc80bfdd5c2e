"""Bringing a feature set up to date with its folder: what to extract, then publishing."""

from collections.abc import Callable
from pathlib import Path

from graphshot.errors import GraphshotError
from graphshot.pipeline.datasets import Listing
from graphshot.pipeline.plan import Plan, was_misread
from graphshot.pipeline.store.feature_set import FeatureSet, Source, check_name
from graphshot.pipeline.store.kept import keep, kept_folder, rows_leaving
from graphshot.pipeline.store.publish import digest, free_name, publish
from graphshot.pipeline.store.reuse import reusable_rows
from graphshot.pipeline.store.rows import Rows
from graphshot.pipeline.store.salvage import Salvage
from graphshot.pipeline.store.store import Store
from graphshot.pipeline.store.units import is_legacy_draft, list_drafts, read_unit_files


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
        self.store, self.recipe, self.listing, self._scan = store, recipe, listing, scan
        self._name = name and check_name(name)
        self._hashes: dict[str, str] = {}
        self._misread: dict[str, bool] = {}
        self.computed: set[str] = set()
        """The keys that this run has handed to workers."""
        self.left: list[str] = []
        """The paths of the files that the published table lost."""
        self.absent = 0
        """The files whose vectors are in no row of it, and were kept or pruned."""
        self.reread(trust=True)  # Or resuming would read every vector twice.
        # These were written before this run, so any key of theirs that is not listed is outdated.
        self._outdated = {*self._units, *list_drafts(store.files, recipe.unit_folder)}

    def reread(self, trust: bool = False) -> None:
        """Plan from what the store holds now. Unless on ``trust``, check each unit file first."""
        self._trust = trust
        self._tables: dict[FeatureSet, Salvage] = {}
        self._units: dict[str, Rows] = {}
        self._refresh()

    def _refresh(self) -> None:
        # Units first: a publisher deletes them only after its table is current.
        files, folder = self.store.files, self.recipe.unit_folder
        self._units = read_unit_files(files, folder, self._units, self._trust)
        self._sets = self.store.feature_sets()
        self.current, self.plan = self._match()
        if self.store.feature_sets() != self._sets:  # What it deleted has passed for damaged.
            self.catch_up()

    def catch_up(self) -> None:
        """Take in what workers stored. If another run has published, list the files again."""
        if self.store.feature_sets() != self._sets:
            self.listing = self._scan()
        self._refresh()

    @property
    def changes_nothing(self) -> bool:
        """Whether the table gives every file that can be read its row, and holds no other."""
        table, plan = self.current and self._table(self.current), self.plan
        if not table or plan.pending or not (table.flawless or table.description.format == 1):
            return False
        same = table.description.digest == digest(self.recipe, plan.stored, plan.failed)
        return same and all(rows is table.rows for _, (rows, _) in plan.stored)

    def drop_misread_drafts(self) -> None:
        files, paths = self.store.files, {item.key: item.path for item in self.plan.pending}
        for draft, key in list_drafts(files, self.recipe.unit_folder).items():
            suspect = key in paths and is_legacy_draft(files, draft)
            if suspect and was_misread(self.listing.root / paths[key]):
                files.delete(draft)

    def finish(self, prune: bool = False) -> FeatureSet | None:
        """Publish what is stored. None if there is nothing, as every file failed."""
        while self.plan.stored:
            try:
                if published := self._publish(prune):
                    return published
            except Exception:
                # Unless another writer has replaced a table that this one was reading.
                if self.store.feature_sets() == self._sets:
                    raise
            self.catch_up()
        self.store.files.delete(*(path for path, rows in self._units.items() if not rows.keys))
        return None

    def _publish(self, prune: bool) -> FeatureSet | None:
        store, recipe, plan = self.store, self.recipe, self.plan
        table = self._table(self.current) if self.current else None
        stem = Path(recipe.root).name if recipe.dataset == "folder" else recipe.dataset
        name = self.current.name if self.current else self._name
        name = name or free_name(store, f"{stem}-{recipe.backbone}")
        keys = {item.key for item, _ in [*plan.stored, *plan.failed]}
        hashes = {rows.hashes[row] for _, (rows, row) in plan.stored}
        merged = self._merged_units(keys)
        old = [*([table.rows] if table else []), *(self._units[p] for p in merged & {*self._units})]
        leaving = [(rows, rows_leaving(rows, keys, hashes)) for rows in old]
        paths = table.listed("path", "") if table and len(leaving[0][1]) else []
        kept = read_unit_files(store.files, folder := kept_folder(name, recipe.settings))
        if not prune:
            keep(store.files, folder, leaving)
        if not (published := publish(store, name, table, recipe, plan.stored, plan.failed)):
            return None
        away = {path: {*rows.hashes} - hashes for path, rows in kept.items()}
        store.files.delete(*merged, *(path for path in kept if prune or not away[path]))
        self.left = sorted(paths[row] for row in leaving[0][1]) if paths else []
        self.absent = len({r.hashes[n] for r, rows in leaving for n in rows}.union(*away.values()))
        return published

    def _merged_units(self, keys: set[str]) -> set[str]:
        """The unit files and drafts that a table with these keys makes needless."""
        contents = {path: {*rows.keys, *rows.failures} for path, rows in self._units.items()}
        drafts = list_drafts(self.store.files, self.recipe.unit_folder)
        contents |= {path: {key} for path, key in drafts.items()}
        return {path for path, held in contents.items() if held <= keys or path in self._outdated}

    def _match(self) -> tuple[FeatureSet | None, Plan]:
        """The set that this folder updates: its own, or one whose folder has moved here."""
        recipe = self.recipe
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
                if plan.covers(self._table(candidate).rows):
                    return candidate, plan
        if named:
            raise GraphshotError(
                f"The feature set {self._name} has other files or settings. Pass another --name."
            )
        return None, self._plan(None)

    def _plan(self, own: FeatureSet | None) -> Plan:
        rows = [*self._units.values()]
        if own:
            kept = read_unit_files(self.store.files, kept_folder(own.name, own.settings))
            rows = [self._table(own).rows, *rows, *kept.values()]
        others = (other for other in self._sets if other != own)
        donors = reusable_rows(self.store, others, self.recipe.settings)
        return Plan(
            self.listing.root, self.listing.items, rows, donors, self._hashes, self._misread
        )

    def _table(self, feature_set: FeatureSet) -> Salvage:
        return self._tables.setdefault(feature_set, Salvage(self.store.files, feature_set))
