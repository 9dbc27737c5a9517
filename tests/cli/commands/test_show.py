from support.rule_sets import SAVED_MODEL_DIRECTORY


def test_show_prints_the_rules_of_an_estimator(command):
    result = command("show", SAVED_MODEL_DIRECTORY / "regressor.json")
    assert result.stdout.strip() == (SAVED_MODEL_DIRECTORY / "regressor.txt").read_text().strip()


def test_show_prints_the_selected_function(command):
    result = command("show", SAVED_MODEL_DIRECTORY / "toolbox-paper.json", "--function", "sum_mod2")
    assert result.stdout.startswith("sum_mod2(bits) = ones(bits) % 2\n")
