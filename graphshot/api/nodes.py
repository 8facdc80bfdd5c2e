from graphshot.trainer.papers.citation.program import classify_nodes as classify_nodes
