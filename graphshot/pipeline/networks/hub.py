"""Models of the transformers library, loaded from a local folder."""

import threading
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

TEXT_BATCH = 64

_reading = threading.Lock()  # Threads cannot share a tokeniser.


def load_pretrained(class_name: str, folder: Path) -> Any:
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    return getattr(transformers, class_name).from_pretrained(folder).eval()


@lru_cache(maxsize=2)
def _text_side(class_name: str, folder: Path) -> tuple[Any, Any]:
    """Kept, since a search box asks for one new phrase after another."""
    from transformers import AutoTokenizer

    model = load_pretrained(class_name, folder)
    del model.vision_model
    return model, AutoTokenizer.from_pretrained(folder)


def encode_text(
    class_name: str, folder: Path, phrases: list[str], padding: str, max_length: int
) -> np.ndarray:
    """Run a two-tower model's text side."""
    import torch

    vectors = []
    with _reading, torch.inference_mode():
        model, tokenize = _text_side(class_name, folder)
        for start in range(0, len(phrases), TEXT_BATCH):
            batch = phrases[start : start + TEXT_BATCH]
            tokens = tokenize(batch, padding=padding, max_length=max_length, truncation=True)
            vectors.append(model.get_text_features(torch.tensor(tokens.input_ids)).pooler_output)
    return torch.cat(vectors).numpy()
