"""How far a learner can be trusted on a user's own files, and how to say so."""
