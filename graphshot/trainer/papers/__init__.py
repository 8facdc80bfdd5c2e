"""The programs of the two papers: transfer and citation (Ghosh et al.), and episodic (Shen)."""
