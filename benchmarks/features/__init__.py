"""Every feature as a job that the engine, the clients and the command line can each be given."""

from benchmarks.features import models, questions, review, tables

FEATURES = questions.FEATURES | tables.FEATURES | models.FEATURES | review.FEATURES
