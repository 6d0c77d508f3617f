"""Latent memory: a store of notes read into a few input vectors of a frozen open-weight model.

Most modules here import torch, which comes with the `latent` extra. Nothing outside `cli` imports them.
"""
