"""Few-shot learning in episodes: the GNN of Shen, its baselines and its image encoder."""
