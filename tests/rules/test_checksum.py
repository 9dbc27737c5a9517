from xcskit.rules.checksum import append_checksum, compute_checksum, split_checksum

LINES = ["1 term for cost.", "  1. if age > 3 then +1"]


def test_split_checksum_inverts_append_checksum():
    header, _ = append_checksum(LINES)
    assert split_checksum(header) == (LINES[0], compute_checksum(LINES))


def test_split_checksum_returns_none_for_a_header_without_one():
    assert split_checksum(LINES[0]) == (LINES[0], None)


def test_checksum_ignores_spacing():
    assert compute_checksum([LINES[0], "1. if age  >  3 then +1 "]) == compute_checksum(LINES)


def test_checksum_depends_on_a_threshold():
    assert compute_checksum([LINES[0], LINES[1].replace("3", "4")]) != compute_checksum(LINES)
