"""Quantising a backbone to int8."""

import logging
import tempfile
from collections.abc import Sequence
from contextlib import redirect_stdout, suppress
from dataclasses import replace
from io import StringIO
from pathlib import Path

import numpy as np

from graphshot.errors import BadFileError, GraphshotError
from graphshot.pipeline.backbones import get_backbone
from graphshot.pipeline.backbones.weights import keep_weights
from graphshot.pipeline.runtime import cpu
from graphshot.pipeline.runtime.start import openvino_model
from graphshot.pipeline.samples import open_samples
from graphshot.pipeline.settings import Settings

log = logging.getLogger(__name__)

CALIBRATION_FILES = 16


def calibrate(settings: Settings, paths: Sequence[Path]) -> str:
    """Quantise into the weights cache, and return the model's hash."""
    import nncf  # After ``cpu``, which turns its telemetry off.

    log.info("Quantising %s to int8; the store keeps the result", settings.backbone)
    model = openvino_model(settings)
    nncf.disable_logging()
    with redirect_stdout(StringIO()):
        # A transformer's outliers ruin fixed ranges (cosine down to 0.7). With int8 weights
        # alone, OpenVINO quantises its activations as it runs.
        if any(op.get_type_name() == "MVN" for op in model.get_ops()):
            quantised = nncf.compress_weights(model)
        else:
            inputs = _spread_of_inputs(settings, paths)
            quantised = nncf.quantize(model, nncf.Dataset(inputs), subset_size=len(inputs))
    with tempfile.TemporaryDirectory() as folder:
        cpu.save_model(quantised, Path(folder, "model"))
        return keep_weights(Path(folder, "model"))


def _spread_of_inputs(settings: Settings, paths: Sequence[Path]) -> list[np.ndarray]:
    backbone, inputs = get_backbone(settings.backbone), []
    centre = replace(settings, clips=1, stride=None)
    for path in paths[:: max(1, len(paths) // CALIBRATION_FILES)][:CALIBRATION_FILES]:
        with suppress(BadFileError, OSError), open_samples(path, [backbone], centre) as samples:
            inputs.append(np.array(next(samples.read(0))[0][:1]))
    if not inputs:
        raise GraphshotError("No file could be read to calibrate int8. Run without --precision.")
    return inputs
