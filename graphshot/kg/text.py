"""Sentence vectors for class names and descriptions."""

import logging
from collections.abc import Sequence

import numpy as np

from graphshot.pipeline.cache import cached_vectors, hub_snapshot
from graphshot.pipeline.collection import unit_length
from graphshot.pipeline.networks.hub import load_pretrained

REPOSITORY = "sentence-transformers/all-mpnet-base-v2"
REVISION = "e8c3b32edf5434bc2275fc9bab85f82640a19130"
TEXT_MODEL = f"{REPOSITORY}@{REVISION}"
BATCH_SIZE = 64
MAX_TOKENS = 384

logger = logging.getLogger(__name__)


def sentence_vectors(phrases: Sequence[str]) -> np.ndarray:
    """One unit-length row for each phrase. The model loads only for phrases not seen before."""
    return cached_vectors(TEXT_MODEL, list(phrases), _encode)


def _encode(phrases: Sequence[str]) -> np.ndarray:
    import torch
    from transformers import AutoTokenizer

    logger.info("Reading %d new phrases with %s", len(phrases), REPOSITORY)
    folder = hub_snapshot(REPOSITORY, REVISION)
    tokenizer, model = AutoTokenizer.from_pretrained(folder), load_pretrained("AutoModel", folder)
    vectors = np.empty((len(phrases), model.config.hidden_size), dtype=np.float32)
    # Phrases of like length share a batch, so little work goes to padding.
    order = np.argsort([len(phrase) for phrase in phrases], kind="stable")
    for start in range(0, len(order), BATCH_SIZE):
        rows = order[start : start + BATCH_SIZE]
        tokens = tokenizer(
            [phrases[row] for row in rows],
            padding=True,
            truncation=True,
            max_length=MAX_TOKENS,
            return_tensors="pt",
        )
        with torch.inference_mode():
            states = model(**tokens).last_hidden_state
            vectors[rows] = (states * tokens["attention_mask"][..., None]).sum(dim=1).numpy()
    return unit_length(vectors)
