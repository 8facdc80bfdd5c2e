"""The graph update of Ghosh et al., in a low-rank form that makes no nodes × nodes matrix."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import normalize

from graphshot.trainer.papers.sparse import SparseMatrix


def cosine_factor(hidden: Tensor) -> Tensor:
    """U such that UUᵀ is the normalised cosine graph of all pairs of nodes (eq. 3).

    With Ĥ the unit-length rows of ``hidden`` (nodes, width), the cosines are ĤĤᵀ and the
    degrees d = Ĥ(Ĥᵀ1), so U = diag(d)^-½ Ĥ. ``hidden`` follows a ReLU: no cosine is negative.
    """
    unit = normalize(hidden)
    degrees = unit @ unit.sum(0)
    return unit * degrees.clamp(min=1e-12).rsqrt()[:, None]


@dataclass(frozen=True)
class UpdatedGraph:
    """Some rows of λ UUᵀ + (1 − λ) A (eq. 4). ``weight`` is λ."""

    given_rows: SparseMatrix
    factor_rows: Tensor
    factor: Tensor
    weight: float

    def __matmul__(self, values: Tensor) -> Tensor:
        learned = self.factor_rows @ (values.T @ self.factor).T
        return torch.lerp(self.given_rows @ values, learned, self.weight)
