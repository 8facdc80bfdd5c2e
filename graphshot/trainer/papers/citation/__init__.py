"""Labelling the nodes of one graph from a few of them, as on Cora, CiteSeer and PubMed."""
