"""What the features of all nodes say without any label: principal axes and similar nodes."""

import numpy as np
import scipy.sparse
import torch
from sklearn.decomposition import PCA
from sklearn.preprocessing import normalize
from torch import Tensor

from graphshot.trainer.papers.sparse import SparseMatrix

AXES = 24
NEIGHBOURS = 5
GROUP, BATCH = 4096, 256


def unit_features(features: scipy.sparse.csr_array) -> scipy.sparse.csr_array:
    """Rows of unit length. Dense features have their columns standardised first."""
    if features.nnz > np.prod(features.shape) / 2:
        dense = features.toarray()
        features = scipy.sparse.csr_array((dense - dense.mean(0)) / dense.std(0).clip(min=1e-6))
    return normalize(features)


def principal_axes(features: scipy.sparse.csr_array, count: int = AXES) -> np.ndarray:
    """Orthonormal columns (width, count) along which the features vary most."""
    # ARPACK keeps the features sparse, but needs more directions than it is asked for.
    if min(features.shape) > count and features.max(0).sum() > features.min(0).sum():
        return PCA(count, svd_solver="arpack", random_state=0).fit(features).components_.T.copy()
    return np.eye(features.shape[1], 0, dtype=np.float32)


def scale_principal_axes(weights: Tensor, axes: Tensor, stress: float) -> Tensor:
    """Scale a layer's weights by 1 + stress along ``axes``, and by 1 − stress across them.

    Under weight decay, this makes the leading axes cheap to use and the rest dear.
    """
    return weights.addmm(axes, axes.T @ weights, beta=1 - stress, alpha=2 * stress)


def similar_nodes(features: scipy.sparse.csr_array) -> scipy.sparse.csr_array:
    """Symmetric links from each node to its nearest, weighted by cosine, with rare words stressed.

    A large graph is searched within random groups of nodes, so that time grows with its size.
    """
    count, width = features.shape
    rarity = np.log((count + 1) / np.bincount(features.indices, minlength=width).clip(min=1))
    weighted = normalize(features @ scipy.sparse.diags_array(rarity.astype(np.float32)))
    order = np.random.default_rng(0).permutation(count).astype(features.indices.dtype)
    sources, targets, cosines = [], [], []
    for group in np.array_split(order, -(-count // GROUP)):
        members = SparseMatrix.of(weighted[group])
        for start in range(0, len(group), BATCH):
            batch = group[start : start + BATCH]
            products = members @ torch.from_numpy(weighted[batch].toarray()).T
            products.diagonal(-start).zero_()
            nearest = products.T.contiguous().topk(min(NEIGHBOURS, len(group)))
            sources.append(batch.repeat(nearest.indices.shape[1]))
            targets.append(group[nearest.indices.flatten().numpy()])
            cosines.append(nearest.values.flatten().relu().numpy())
    weights = np.concatenate(cosines)
    ends = np.concatenate(sources), np.concatenate(targets)
    links = scipy.sparse.csr_array((weights / max(weights.mean(), 1e-12), ends), (count, count))
    return (links + links.T) / 2
