"""The model file: one versioned JSON document that is validated on loading and holds no code."""

lazy from xcskit.serialization.model_file import load, save

__all__ = ["load", "save"]
