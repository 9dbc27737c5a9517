"""Saved models, and predictions for small files, for the tests of the `predict` command."""

from dataclasses import replace
from pathlib import Path

import pandas as pd
from support.input_files import expand_lines, write_file

import xcskit as xk
from xcskit.cli.predict_file import iter_predictions

MODEL_DIRECTORY = Path(__file__).parents[1] / "serialization" / "format2"

# The signature of each saved function, and its file.
_FUNCTION_FILES = {
    "sum_mod2": "toolbox-paper",  # (bits) -> int
    "kbits_given_length": "toolbox-paper",  # (n) -> int
    "kbit_string": "toolbox-paper",  # (bits) -> bits
    "run": "toolbox-typed",  # (length, bit) -> int
    "peak": "toolbox-typed",  # (xs) -> real
    "six": "toolbox-harvested",  # (bits) -> bool, for 6 bits
}


def load_model(file_stem):
    return xk.load(MODEL_DIRECTORY / f"{file_stem}.json")


def load_function(name, **metadata):
    """Load a saved function, and replace fields of its metadata."""
    function = load_model(_FUNCTION_FILES[name])[name]
    return replace(function, metadata=replace(function.metadata, **metadata))


def predict_text(model, directory, text, **options):
    """Return all predictions for a file in the notation of `expand_lines`."""
    path = write_file(directory, expand_lines(text))
    return pd.concat(iter_predictions(model, path, **options), ignore_index=True)
