"""A constant sparse matrix that multiplies trainable dense ones."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import scipy.sparse
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag


@dataclass(frozen=True)
class _CompressedRows:
    starts: Tensor
    columns: Tensor
    values: Tensor

    def times(self, dense: Tensor) -> Tensor:
        # On a CPU, embedding_bag does this product two to three times as fast as torch.sparse.
        return embedding_bag(
            self.columns,
            dense.detach().contiguous(),
            self.starts,
            mode="sum",
            per_sample_weights=self.values,
            include_last_offset=True,
        )


@dataclass(frozen=True)
class SparseMatrix:
    """Holds its transpose too, so that a gradient costs no more than the product."""

    _rows: _CompressedRows
    _transposed: _CompressedRows
    _transposed_order: Tensor

    @classmethod
    def of(cls, matrix: scipy.sparse.csr_array, device: str = "cpu") -> Self:
        def tensor(array: np.ndarray) -> Tensor:
            return torch.from_numpy(array).to(device)

        positions = np.arange(matrix.nnz, dtype=matrix.indices.dtype)
        order = scipy.sparse.csr_array((positions, matrix.indices, matrix.indptr), matrix.shape)
        order = order.T.tocsr()
        values = matrix.data.astype(np.float32, copy=False)
        return cls(
            _CompressedRows(*map(tensor, (matrix.indptr, matrix.indices, values))),
            _CompressedRows(*map(tensor, (order.indptr, order.indices, values[order.data]))),
            tensor(order.data),
        )

    @property
    def values(self) -> Tensor:
        """The stored entries, row by row."""
        return self._rows.values

    def with_values(self, values: Tensor) -> Self:
        transposed_values = values.index_select(0, self._transposed_order)
        return replace(
            self,
            _rows=replace(self._rows, values=values),
            _transposed=replace(self._transposed, values=transposed_values),
        )

    def __matmul__(self, dense: Tensor) -> Tensor:
        return _Product.apply(self._rows, self._transposed, dense)


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any, rows: _CompressedRows, transposed: _CompressedRows, dense: Tensor
    ) -> Tensor:
        context.transposed = transposed
        return rows.times(dense)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[None, None, Tensor]:
        return None, None, context.transposed.times(gradient)
