"""Predictor, serve and the ONNX file against predict, in float32, on a sample of the suite."""

import json
import shutil
from dataclasses import asdict
from pathlib import Path

import numpy as np
import onnxruntime
from PIL import Image, ImageOps

import graphshot
from benchmarks import plain
from benchmarks.commands import scratch
from benchmarks.measure import require, sample_data
from graphshot.api.portable import export_model
from graphshot.api.predictor import Predictor
from tests.support.server import serving

SHOTS, QUERIES = 2, 3


def main(backbone: str | None = None, videos: bool = False) -> None:
    """One classifier for all the classes of every set, or with ``videos`` of UCF101."""
    sets = [sample_data() / "ucf101/UCF-101"] if videos else sample_data().glob("suite/*/")
    with scratch() as folder:
        queries = []
        for members in (one for s in sets for one in sorted(s.glob("*/"))):
            files = sorted(members.iterdir())
            (target := folder / "train" / f"{members.parent.name} {members.name}").mkdir(
                parents=True
            )
            for file in files[:SHOTS]:
                shutil.copy(file, target)
            queries += files[SHOTS:][-QUERIES:]
        store = folder / "store"
        graphshot.extract(folder / "train", backbone=backbone, store=store, precision="float32")
        _compare(graphshot.train(store=store, out=folder / "model").model, queries, videos)


def _compare(model: Path, queries: list[Path], videos: bool) -> None:
    session = onnxruntime.InferenceSession(export_model(model, model / "model.onnx"))
    about = session.get_modelmeta().custom_metadata_map
    classes, name = json.loads(about["classes"]), session.get_inputs()[0].name
    files, top = [path.read_bytes() for path in queries], len(classes)
    with serving(model, "--precision", "float32") as (client, _):
        served = [client.post(f"/predict?top={top}", files={"file": one}).json() for one in files]
    command = graphshot.predict(queries, model=model, top=top, precision="float32").predictions
    warm = Predictor(model, precision="float32").predict(files, top=top)
    portable = [session.run(None, {name: _pixels(path, videos)[None]}) for path in queries]

    def table(predictions: list[dict]) -> tuple[np.ndarray, np.ndarray]:
        scores = [{x["label"]: x["score"] for x in one["labels"]} for one in predictions]
        rows = [[row[name] for name in classes] for row in scores]
        return np.array(rows), np.array([one["unsure"] for one in predictions])

    expected, doubts = table([*map(asdict, command)])
    for way, (scores, unsure) in {
        "Predictor": table([*map(asdict, warm)]),
        "serve": table([one["predictions"][0] for one in served]),
        "ONNX": map(np.concatenate, zip(*portable, strict=True)),
    }.items():
        same, gap = (scores.argmax(1) == expected.argmax(1)).sum(), np.abs(scores - expected).max()
        text = (
            f"{way}: the same best label for {same} of {len(queries)} files in {top} classes, "
            f"the same 'unsure' for {(unsure == doubts).sum()}, scores within {gap:.4f}"
        )
        print(text, flush=True)
        require(same == len(queries) and gap <= 0.02, text)


def _pixels(path: Path, video: bool) -> np.ndarray:
    if video:
        return np.stack([frame.to_ndarray(format="rgb24") for frame in plain.decode(path)])
    return np.asarray(ImageOps.exif_transpose(Image.open(path)).convert("RGB"))
