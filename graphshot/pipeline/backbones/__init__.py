"""Pretrained networks that turn pictures into vectors."""

from graphshot.pipeline.backbones.knowledge import pretraining_head, reads_text, text_vectors
from graphshot.pipeline.backbones.record import Backbone, Checkpoint, Head, HubModel, Runner
from graphshot.pipeline.backbones.registry import get_backbone

__all__ = [
    "Backbone",
    "Checkpoint",
    "Head",
    "HubModel",
    "Runner",
    "get_backbone",
    "pretraining_head",
    "reads_text",
    "text_vectors",
]
