"""The status line that a command shows while it runs."""

import contextlib
import logging
import sys
from collections.abc import Callable, Iterator
from typing import override

lazy from rich.console import Console
lazy from rich.live import Live
lazy from rich.spinner import Spinner
lazy from rich.text import Text

type StatusCallback = Callable[[str], None]


class _StatusHandler(logging.Handler):
    """Shows each log message as the status."""

    def __init__(self, set_status: StatusCallback) -> None:
        super().__init__()
        self._set_status = set_status

    @override
    def emit(self, record: logging.LogRecord) -> None:
        self._set_status(record.getMessage())


@contextlib.contextmanager
def show_status_line() -> Iterator[StatusCallback]:
    """Show a spinner and a status on standard error, if that is a terminal.

    The library's log messages, such as the notice that it is compiling, also set the status.

    Yields:
        A function that sets the status text.
    """
    if not sys.stderr.isatty():
        yield lambda text: None
        return
    spinner = Spinner("dots", "Starting")

    def set_status(text: str) -> None:
        spinner.update(text=Text(text))  # a str would be parsed as Rich markup

    console = Console(stderr=True, soft_wrap=True)
    handler = _StatusHandler(set_status)
    logger = logging.getLogger("xcskit")
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        with Live(spinner, console=console, transient=True, redirect_stdout=sys.stdout.isatty()):
            yield set_status
    finally:
        logger.removeHandler(handler)
