"""The table of Shen, "Integrating Knowledge Graph Information for Few-Shot Learning"."""

from pathlib import Path

from graphshot.api.extract import extract
from graphshot.api.stores import load_features, store_url
from graphshot.pipeline.devices import resolve_device
from graphshot.pipeline.store import Store
from graphshot.trainer.papers.episodic.conv4 import EPOCHS
from graphshot.trainer.papers.episodic.options import EPISODES
from graphshot.trainer.papers.episodic.tables import DATASET, SEEDS, Reproduction
from graphshot.trainer.papers.journal import Journal
from graphshot.trainer.papers.tables import Table, write_tables


def reproduce_shen(
    *,
    store: str | Path | None = None,
    out: str | Path = "reproduction",
    root: str | Path | None = None,
    seeds: int | None = None,
    device: str = "auto",
    epochs: int = EPOCHS,
    end_to_end_epochs: int = 2,
    episodes: int = EPISODES,
    steps: int | None = None,
) -> list[Table]:
    """Train Conv4 on the images under ``root``, then each GNN of the table on its features.

    With no images, the store's Mini-ImageNet features stand in. ``steps`` overrides the training
    steps of every GNN. ``out`` gets the tables, weights and pictures, and lets a rerun resume.
    """
    out, device = Path(out), resolve_device(device)
    run = Reproduction(out, Journal(out / "shen.json"), seeds or SEEDS, device, episodes, steps)
    if root or Path("data", DATASET).is_dir() or not _has_features(store):
        weights = out / "conv4.safetensors"
        run.train_encoder(root, weights, epochs=epochs)
        extraction = extract(
            root, dataset=DATASET, store=store, backbone="conv4", weights=weights, device=device
        )
        features = load_features(extraction.feature_set, store=store)
        protocol = f"Conv4 pretrained for {epochs} epochs on the training classes, then frozen."
        tables = [*run.frozen(features, protocol), run.end_to_end(root, end_to_end_epochs)]
    else:
        features = load_features(dataset=DATASET, store=store)
        protocol = f"The stored features {features.name}: not comparable with the paper."
        tables = run.frozen(features, f"{protocol} The end-to-end table needs --root.")
    write_tables(tables, out / "shen")
    return tables


def _has_features(store: str | Path | None) -> bool:
    found = Store.find(store_url(store))
    return found is not None and any(one.dataset == DATASET for one in found.feature_sets())
