"""A model and its backbones as one ONNX file, from pixels to probabilities."""

import io
import json
import logging
import warnings
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx.checker import ValidationError
from onnx.shape_inference import InferenceError
from torch import Tensor, nn

from graphshot.api.models import open_model
from graphshot.errors import GraphshotError
from graphshot.pipeline.atomic import refuse_foreign_files, write_file
from graphshot.pipeline.backbones import get_backbone
from graphshot.pipeline.runtime.framed import FramedNetwork
from graphshot.pipeline.runtime.start import torch_network
from graphshot.trainer.independent.model import IndependentModel
from graphshot.trainer.linear import LinearModel
from graphshot.trainer.model import Model
from graphshot.version import __version__

log = logging.getLogger(__name__)

OPSET = 17
OUTPUTS = ("probabilities", "unsure")


def export_model(model: str | Path | Model, out: str | Path) -> Path:
    """Write a file that onnxruntime runs alone. It takes clips if a backbone does, or pictures."""
    out = Path(out)
    if out.suffix.lower() != ".onnx" or out.is_dir():
        raise GraphshotError(f"A model is exported as one file. Pass --out FILE.onnx, not {out}.")
    refuse_foreign_files([out], _is_ours)
    opened = open_model(model)
    _check_exportable(opened)
    clips = any(get_backbone(one.backbone).temporal for one in opened.settings)
    graph = _trace(_Whole(opened), clips)
    graph.producer_name, graph.producer_version = "graphshot", __version__
    onnx.helper.set_model_props(graph, _metadata(opened, clips))
    write_file(out, graph.SerializeToString())
    return out


def _is_ours(path: Path) -> bool:
    return onnx.load(path, load_external_data=False).producer_name == "graphshot"


def _check_exportable(model: Model) -> None:
    instead = "Use `graphshot serve` or Predictor for this one."
    if not isinstance(model, LinearModel):
        raise GraphshotError(
            f"A classifier of the method {model.method} cannot be exported. "
            f"Train without --method to get one that can. {instead}"
        )
    for one in model.settings:
        if get_backbone(one.backbone).load is None:
            raise GraphshotError(f"{one.backbone} has no torch network to export. {instead}")
        if one.precision == "int8":
            log.warning("The file holds %s in float32, not int8: scores will differ", one.backbone)


class _Whole(nn.Module):
    def __init__(self, model: Model) -> None:
        super().__init__()
        self.networks = nn.ModuleList(
            FramedNetwork(get_backbone(one.backbone), model.settings[0], torch_network(one))
            for one in model.settings
        )
        arrays = {field.name: _tensors(getattr(model, field.name)) for field in fields(model)}
        self.model: Any = replace(model, **arrays)
        self.eval()

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        vectors = torch.cat([network(pixels) for network in self.networks], dim=1)
        probabilities, unsure = self.model.probabilities(vectors), self.model.unsure(vectors)
        # A model that is never unsure says so with an array of a fixed length.
        return probabilities, unsure if isinstance(unsure, Tensor) else probabilities[:, 0] < 0


def _tensors(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _tensors(item) for key, item in value.items()}
    if isinstance(value, np.ndarray) and value.dtype.kind in "bif":
        return torch.tensor(value, dtype=torch.float32 if value.dtype.kind == "f" else None)
    return value


def _trace(whole: _Whole, clips: bool) -> onnx.ModelProto:
    """By TorchScript, as the CPU runtime does: torch.export cannot leave the sizes open."""
    name = "clips" if clips else "pictures"
    sizes = {"batch": 1, **({"frames": 2} if clips else {}), "height": 48, "width": 64}
    example = torch.zeros((*sizes.values(), 3), dtype=torch.uint8)
    axes = {name: dict(enumerate(sizes))} | {output: {0: "batch"} for output in OUTPUTS}
    traced: Any = io.BytesIO()
    try:
        with warnings.catch_warnings(action="ignore"), torch.no_grad():
            torch.onnx.export(
                whole,
                (example,),
                traced,
                dynamo=False,
                opset_version=OPSET,
                input_names=[name],
                output_names=[*OUTPUTS],
                dynamic_axes=axes,
            )
        onnx.checker.check_model(traced.getvalue(), full_check=True)
    except (RuntimeError, ValidationError, InferenceError) as error:
        raise GraphshotError(
            f"These backbones do not fit in an ONNX file ({str(error).splitlines()[0]}). "
            "Use `graphshot serve` or Predictor, or train on other backbones."
        ) from error
    graph = onnx.load_from_string(traced.getvalue())
    graph.graph.output[0].type.tensor_type.shape.dim[1].dim_value = len(whole.model.classes)
    return graph


def _metadata(model: Model, clips: bool) -> dict[str, str]:
    """Each value is JSON."""
    framings = {s.backbone: asdict(get_backbone(s.backbone).framing) for s in model.settings}
    values: dict[str, Any] = {"classes": model.classes, "framing": framings}
    if isinstance(model, IndependentModel):
        values["thresholds"] = model.thresholds.tolist()
    if clips:
        values |= {"fps": model.settings[0].fps, "clip_frames": model.settings[0].clip_frames}
    return {key: json.dumps(value) for key, value in values.items()}
