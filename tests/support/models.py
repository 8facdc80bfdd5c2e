"""A classifier whose answers a test can foresee."""

import numpy as np

from graphshot.pipeline.sampling import choose_settings, parse_backbones
from graphshot.trainer.linear import LinearModel


def colour_model(folder, classes=("red", "green", "blue"), backbone="pixels"):
    """Answers with the strongest channel of the first backbone, and is unsure of grey."""
    backbones = parse_backbones(backbone)
    widths = tuple(b.width or backbones[0].clip_frames for b in backbones)
    channels = np.zeros((3, sum(widths)), np.float32)
    channels[:, :192] = np.tile(np.eye(3), 64) / 8
    model = LinearModel(
        method="colours",
        classes=classes,
        settings=choose_settings(backbones),
        widths=widths,
        centre=np.zeros(sum(widths), np.float32),
        weights=5 * channels,
        bias=np.zeros(3, np.float32),
        resemblance={"weights": channels, "bias": np.full(3, -0.7, np.float32)},
    )
    model.save(folder)
    return folder
