from graphshot.trainer.papers.journal import Journal as Journal
