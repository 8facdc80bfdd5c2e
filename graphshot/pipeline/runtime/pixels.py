"""A backbone with its normalisation inside, so that only bytes travel to the device."""

import torch
from torch import Tensor, nn

from graphshot.pipeline.backbones.record import Backbone


class PixelNetwork(nn.Module):
    """Maps uint8 (batch, [frames,] side, side, 3) to float32 (batch, width)."""

    scale: Tensor
    shift: Tensor

    def __init__(self, backbone: Backbone, network: nn.Module) -> None:
        super().__init__()
        self.network, self.run = network, backbone.forward
        mean, std = torch.tensor(backbone.mean), torch.tensor(backbone.std)
        self.register_buffer("scale", 1 / (255 * std))
        self.register_buffer("shift", -mean / std)
        self.eval()

    def forward(self, pixels: Tensor) -> Tensor:
        normalised = pixels.to(self.scale.dtype) * self.scale + self.shift
        last = pixels.dim() - 1  # Negative axes give an invalid ONNX graph.
        return self.run(self.network, normalised.movedim(last, last - 2)).float()
