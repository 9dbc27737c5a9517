"""The `xcskit learn` command."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

import xcskit as xk
from xcskit._utils.model_types import ModelType
from xcskit.cli import options
from xcskit.cli.output_files import ModelFile, get_default_model_path
from xcskit.cli.progress import show_status_line
lazy from xcskit._utils.validation import warn_input
lazy from xcskit.exporters.function_summary import format_dependencies, summarize_function
lazy from xcskit.layered.curricula import CURRICULA, SizeCheck, check_large_sizes
lazy from xcskit.layered.learning import Progress, resolve_curriculum


def learn(
    curriculum: Annotated[
        str | None,
        typer.Argument(
            help="A TOML file, or the name of a built-in curriculum. The default is the paper's "
            "four: multiplexer, carry_one, even_parity and majority_on. The others are "
            "real_multiplexer, hierarchical_multiplexer, hierarchical_carry and "
            "hierarchical_majority."
        ),
    ] = None,
    output: options.Output = None,
    seed: options.Seed = None,
    fresh: Annotated[
        bool, typer.Option("--fresh", help="Learn every layer again, ignoring the output file.")
    ] = False,
    arithmetic: Annotated[
        bool,
        typer.Option("--arithmetic", help="Add arithmetic primitives to the populations' axioms."),
    ] = False,
    aids: Annotated[
        bool, typer.Option(help="Use search heuristics, or only the paper's classifier system.")
    ] = True,
    in_order: Annotated[
        bool, typer.Option("--in-order", help="Stop at the first layer that fails.")
    ] = False,
    max_instances: Annotated[
        int | None,
        typer.Option(
            min=1,
            help="The budget of training instances for each layer. The default is 60,000, or "
            "1,000,000 with --no-aids.",
        ),
    ] = None,
    max_seconds: Annotated[float, typer.Option(help="The timeout for each layer.")] = 120,
    force: options.Force = False,
) -> None:
    """Learn a curriculum, layer by layer.

    Each layer is saved as it is learned, to CURRICULUM.xcskit.json unless -o names a file.
    A later run resumes from that file.
    """
    layers = resolve_curriculum(curriculum)
    model_file = _make_model_file(curriculum, output, force)
    saved_toolbox = _load_saved_toolbox(model_file, fresh)

    def report_progress(progress: Progress) -> None:
        set_status(f"{progress.layer}: {progress.instances:,} instances")
        if progress.layer in progress.toolbox:
            _record_layer(progress.layer, progress.toolbox, saved_toolbox, model_file)

    with show_status_line() as set_status:
        toolbox = xk.learn(
            layers,
            toolbox=saved_toolbox,
            primitives=xk.ARITHMETIC if arithmetic else (),
            random_state=seed,
            aids=aids,
            in_order=in_order,
            max_instances=max_instances,
            max_seconds=max_seconds,
            on_progress=report_progress,
        )
    reused_count = sum(toolbox[layer.name] is saved_toolbox.get(layer.name) for layer in layers)
    has_search_options = seed is not None or arithmetic
    if reused_count and has_search_options:
        warn_input(
            f"{reused_count} of {len(layers)} layers were kept from {model_file.path}. "
            "--seed and --arithmetic apply to those layers only with --fresh."
        )
    if dependencies := format_dependencies(toolbox):
        model_file.print_result(f"\n{dependencies}")
    checks = list(check_large_sizes(toolbox, layers, random_state=seed))
    if checks:
        model_file.print_result(f"\n{_format_size_checks(checks)}")
    model_file.print_result(f"\nSaved in {model_file.path}")
    for check in checks:
        if check.errors:
            raise xk.LearningFailed(
                f"{check.name} failed the large-size check at {check.length:,} bits: it is wrong "
                f"on {check.errors} of {check.input_count} inputs"
            )


def _make_model_file(curriculum: str | None, output: Path | None, force: bool) -> ModelFile:
    """Return the output file, whose provenance is a built-in curriculum's name or a TOML file."""
    path = output or get_default_model_path(curriculum or "paper")
    # The details are hashed into existing model files, so their values must not change.
    if curriculum is None or curriculum in CURRICULA:
        return ModelFile(path, "learn", sources=[], details=(curriculum,), force=force)
    return ModelFile(path, "learn", sources=[curriculum], details=(False,), force=force)


def _load_saved_toolbox(model_file: ModelFile, fresh: bool) -> xk.Toolbox:
    """Return the toolbox to resume from, which is empty if there is none or `fresh` is set.

    Raises:
        InputError: If the file has content that this run may not overwrite.
    """
    if not model_file.contains_model(ModelType.TOOLBOX):
        return xk.Toolbox()
    if not fresh:
        return xk.load(model_file.path)
    # A file of format 1 has no provenance to compare.
    if model_file.read_header().provenance_hash is not None:
        model_file.check_overwrite(ModelType.TOOLBOX)
    return xk.Toolbox()


def _record_layer(
    name: str, toolbox: xk.Toolbox, saved_toolbox: xk.Toolbox, model_file: ModelFile
) -> None:
    """Save `toolbox` if its function `name` is new, and print that function's summary."""
    is_reused = toolbox[name] is saved_toolbox.get(name)
    if not is_reused:
        drops_saved_function = any(
            toolbox.get(saved_name) is not function
            for saved_name, function in saved_toolbox.items()
        )
        if drops_saved_function:
            model_file.check_overwrite(ModelType.TOOLBOX)
        model_file.save_model(toolbox)
    model_file.print_result(summarize_function(toolbox[name], is_reused))


def _format_size_checks(checks: Sequence[SizeCheck]) -> str:
    lines = ["Large-size check, with no further training:"]
    for name, length, input_count, error_count in checks:
        correct_count = input_count - error_count
        lines.append(f"  {name:12} {length:7,} bits  {correct_count} of {input_count} right")
    return "\n".join(lines)
