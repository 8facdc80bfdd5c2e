"""DINOv2-small (Oquab et al.), pretrained on images without labels."""

from graphshot.pipeline.backbones.record import IMAGENET_MEAN, IMAGENET_STD, Backbone, HubModel
from graphshot.pipeline.framing import Framing
from graphshot.pipeline.networks.hub import load_pretrained

BACKBONE = Backbone(
    name="dinov2",
    width=384,
    weights=HubModel("facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056"),
    load=lambda folder: load_pretrained("Dinov2Model", folder),
    forward=lambda network, pixels: network(pixels).pooler_output,
    framing=Framing(224, short_side=224, interpolation="bicubic"),
    mean=IMAGENET_MEAN,
    std=IMAGENET_STD,
    bfloat16=True,
)
