from graphshot.trainer.papers.episodic.conv4 import train_encoder as train_encoder
