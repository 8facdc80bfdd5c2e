"""Models of the transformers library, loaded from a local folder."""

from pathlib import Path
from typing import Any

import numpy as np

TEXT_BATCH = 64


def load_pretrained(class_name: str, folder: Path) -> Any:
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    return getattr(transformers, class_name).from_pretrained(folder).eval()


def encode_text(
    model: Any, folder: Path, phrases: list[str], padding: str, max_length: int
) -> np.ndarray:
    """Run a two-tower model's text side."""
    import torch
    from transformers import AutoTokenizer

    tokenize = AutoTokenizer.from_pretrained(folder)
    vectors = []
    with torch.inference_mode():
        for start in range(0, len(phrases), TEXT_BATCH):
            batch = phrases[start : start + TEXT_BATCH]
            tokens = tokenize(batch, padding=padding, max_length=max_length, truncation=True)
            vectors.append(model.get_text_features(torch.tensor(tokens.input_ids)).pooler_output)
    return torch.cat(vectors).numpy()
