import io
import logging
import sys

import pytest

from xcskit.cli.progress import show_status_line


class FakeTerminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def attach_terminal(monkeypatch):
    """Yield a function that replaces standard error, which pytest resets after fixtures run."""
    monkeypatch.setenv("TERM", "xterm")
    logger = logging.getLogger("xcskit")
    log_level = logger.level

    def replace_stderr():
        terminal = FakeTerminal()
        monkeypatch.setattr(sys, "stderr", terminal)
        return terminal

    yield replace_stderr
    logger.setLevel(log_level)


def test_nothing_is_written_without_a_terminal(capsys):
    with show_status_line() as set_status:
        set_status("Reading")
    assert capsys.readouterr() == ("", "")


def test_status_is_shown_without_parsing_markup(attach_terminal):
    terminal = attach_terminal()
    with show_status_line() as set_status:
        set_status("Reading [bold]a.csv")
    assert "Reading [bold]a.csv" in terminal.getvalue()


def test_log_message_becomes_the_status(attach_terminal):
    terminal = attach_terminal()
    with show_status_line():
        logging.getLogger("xcskit").info("Compiling %d kernels", 3)
    assert "Compiling 3 kernels" in terminal.getvalue()


def test_log_handler_is_removed_after_an_exception(attach_terminal):
    attach_terminal()
    handlers = list(logging.getLogger("xcskit").handlers)
    with pytest.raises(KeyboardInterrupt), show_status_line():
        raise KeyboardInterrupt
    assert logging.getLogger("xcskit").handlers == handlers
