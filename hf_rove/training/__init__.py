"""Pretraining and training objectives."""
