"""The command line.

Commands import the library lazily, so that `--help` loads neither Numba nor scikit-learn.
"""

import atexit
import gc
import io
import os
import sys
import warnings

import typer

from xcskit.cli.commands import discover, export, fit, learn, predict, reproduce, show, train
from xcskit.cli.messages import print_message
from xcskit.exceptions import InputError, LearningFailed

EXIT_SEARCH_FAILED = 1
EXIT_INVALID_INPUT = 2
EXIT_BROKEN_PIPE = 141  # as if killed by SIGPIPE

app = typer.Typer(
    help="Learning classifier systems: rules and formulas that you can read.",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (
    learn.learn,
    discover.discover,
    train.train,
    fit.fit,
    show.show,
    predict.predict,
    export.export,
    reproduce.reproduce,
):
    app.command()(command)


def main() -> None:
    """Run the command in `sys.argv`, and exit with its code."""
    # Most objects of a short command belong to its imports, and never become garbage.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    sys.set_int_max_str_digits(0)  # a function of a long bit string may return a long integer
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    sys.exit(run_command(None if sys.argv[1:] else ["--help"]))


def run_command(arguments: list[str] | None) -> int:
    """Run a command and return its exit code.

    A user's error is printed as one line. Any other exception is a bug, and propagates.

    Args:
        arguments: The command and its arguments. With None, Typer reads `sys.argv` and expands its
            wildcards on Windows, whose shells do not.
    """
    command_name = (arguments or sys.argv[1:])[0]

    def report(message: object) -> None:
        print_message(message, _list_option_names(command_name))

    warnings.showwarning = lambda message, *_, **__: report(message)
    try:
        exit_code = _run_app(arguments)
        sys.stdout.flush()
        return exit_code or 0
    except LearningFailed as error:
        report(error)
        return EXIT_SEARCH_FAILED
    except BrokenPipeError:  # the reader, such as `head`, closed the pipe
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return EXIT_BROKEN_PIPE
    except OSError as error:
        report(f"{error.filename}: {error.strerror}" if error.filename else error)
    except InputError as error:
        report(error)
    except MemoryError:
        report("out of memory")
    except Exception as error:
        if not hasattr(error, "format_message"):  # Typer does not export its usage errors' base
            raise
        report(error.format_message())
    return EXIT_INVALID_INPUT


def _run_app(arguments: list[str] | None) -> int | None:
    """Run the Typer application, and re-raise the BrokenPipeError that it turns into exit 1."""
    try:
        return app(arguments, "xcskit", standalone_mode=False)
    except SystemExit as error:
        if isinstance(error.__context__, BrokenPipeError):
            raise error.__context__ from None
        raise


def _list_option_names(command_name: str) -> list[str]:
    """Return the options of a command, such as "--seed"; or none if there is no such command."""
    command = getattr(typer.main.get_command(app), "commands", {}).get(command_name)
    parameters = command.params if command else ()
    return [name for parameter in parameters for name in parameter.opts + parameter.secondary_opts]
