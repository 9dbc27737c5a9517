"""The `show` command."""

from xcskit.cli import options
lazy from xcskit.exporters.text import describe_model
lazy from xcskit.serialization.model_file import load_for_inference


def show(model: options.Model, function: options.Function = None, top: options.Top = 20) -> None:
    """Print a model's formulas or rules."""
    print(describe_model(load_for_inference(model), function, top))
