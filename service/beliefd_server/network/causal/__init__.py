"""Identification: whether a learned graph determines the effect of an intervention.

An identified effect is the same in every model that fits the data equally well. So nothing here
computes one: the model's own tables already give it.
"""
