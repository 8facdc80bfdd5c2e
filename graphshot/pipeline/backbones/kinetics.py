"""The classifier of a network that was pretrained on Kinetics-400."""

from torch import nn
from torchvision.models.video import R3D_18_Weights

from graphshot.pipeline.backbones.record import Head


def kinetics_head(layer: nn.Module) -> Head:
    """Name the rows of a last layer. torchvision lists the classes in the usual, sorted order."""
    names = R3D_18_Weights.KINETICS400_V1.meta["categories"]
    state = layer.state_dict()
    return Head(tuple(names), state["weight"].flatten(1).numpy(), state["bias"].numpy())
