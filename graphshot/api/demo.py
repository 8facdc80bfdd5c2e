"""The whole chain on a real pretrained model, with clips that are drawn on the spot."""

import logging
from dataclasses import dataclass
from pathlib import Path

from graphshot.api.answers import Answers
from graphshot.api.extract import extract
from graphshot.api.predict import predict
from graphshot.api.train import Training, train
from graphshot.pipeline.video.scenes import SCENES, draw_clip

log = logging.getLogger(__name__)

CLIPS_A_CLASS = 5


@dataclass(frozen=True)
class Demo:
    graph_training: Training
    """The adaptive GCN on V-KG, tested on classes of which it saw two clips each."""
    training: Training
    answers: Answers


def demo(out: str | Path = "demo", *, store: str | Path | None = None) -> Demo:
    """Everything goes under ``out``, by default the store too."""
    out = Path(out)
    store = store or out / "features.zarr"
    log.info("Drawing clips of %d scenes into %s", len(SCENES), out)
    for scene in SCENES:
        labelled = [out / "clips" / scene / f"{number}.mp4" for number in range(CLIPS_A_CLASS)]
        for seed, path in enumerate([*labelled, out / "new" / f"{scene}.mp4"]):
            if not path.exists():
                draw_clip(scene, seed, path)
    features = extract(out / "clips", backbone="xclip", store=store).feature_set
    on_graph = train(store=store, features=features, kg="v-kg", few_shot=True, shots=2)
    training = train(store=store, features=features, out=out / "model")
    return Demo(on_graph, training, predict(out / "new", model=training.model, store=store))
