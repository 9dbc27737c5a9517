import pytest

from xcskit.cli.messages import print_message, replace_parameters

OPTION_NAMES = ["--seed", "--all-rows", "--no-aids", "--noise", "--rising", "--falling"]


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("`random_state` is invalid", "--seed is invalid"),
        ("set `noise=0.1`", "set --noise 0.1"),
        ("set `all_rows=True`", "set --all-rows"),
        ("set `aids=False`", "set --no-aids"),
        ("check `monotonic_cst`", "check --rising or --falling"),
        ("set `max_rules`", "set `max_rules`"),
    ],
)
def test_replace_parameters_uses_the_options_of_the_command(message, expected):
    assert replace_parameters(message, OPTION_NAMES) == expected


def test_print_message_writes_one_line_to_standard_error(capsys):
    print_message(ValueError("first\nsecond"), [])
    assert capsys.readouterr() == ("", "xcskit: first second\n")
