from support.bitvector import X, Y, make_grammar, make_word_problem

PROBLEM = make_word_problem(make_grammar(), max, operands=[(5, 1), (2, 9), (7, 7)])


def test_fixed_rows_hold_masks_widths_and_terminals():
    assert PROBLEM.fixed_rows.tolist() == [[255] * 3, [8] * 3, [5, 2, 7], [1, 9, 7]]


def test_correct_mask_compares_with_each_output():
    assert PROBLEM.compute_correct_mask(Y).tolist() == [False, True, True]


def test_find_first_error_returns_the_index_of_the_example():
    assert PROBLEM.find_first_error(X) == 1
