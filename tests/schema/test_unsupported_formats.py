import pytest

from xcskit.exceptions import InputError
from xcskit.schema.feature import Feature


def infer_value_type(template, repeat_count=1):
    cells = [template.format(number) for number in range(10, 29)] * repeat_count
    feature, _ = Feature.from_column("x", cells)
    return feature.value_type


@pytest.mark.parametrize(
    "template",
    [
        "${}.5M",
        "{}K",
        "kr {},50",
        "Rs. 1,{}0",
        "<{}",
        "{} sq ft",
        "1h{}m",
        "Rp{},000",
        "PT{}M",
        "${} - $99",
        "5'{}\"",
    ],
)
def test_amounts_in_an_unsupported_format_are_rejected(template):
    with pytest.raises(InputError, match="unsupported number format in column 'x', data row 1"):
        infer_value_type(template)


@pytest.mark.parametrize(
    "template",
    [
        "2024-03-{} 08:00 CET",
        "Tue Mar {} 08:00:00 2024",
        "March {}th, 2024",
        "{} de marzo de 2024",
        "{}. März 2024",
        "{} mars 2024",
        "2024年3月{}日",
        "{}. 3. 2024",
        "202403{}T080000",
        "2024-W{}",
        "2024_03_{}",
        "Q1 20{}",
        "Mar-{}",
        "{}/Mar/2024:08:00:00 +0000",
    ],
)
def test_dates_in_an_unsupported_format_are_rejected(template):
    with pytest.raises(InputError, match="unsupported date format in column 'x', data row 1"):
        infer_value_type(template)


@pytest.mark.parametrize(
    "template",
    [
        "P{}",
        "Lot {}",
        "E{}.9",
        "1{}xx",
        "10.0.0.{}",
        "2024-03-01-00{}",
        "{}-99",
        "Market {}",
        "#{}",
    ],
)
def test_names_and_codes_are_categories(template):
    assert infer_value_type(template) == "text"


def test_few_repeated_amounts_are_categories():
    assert infer_value_type("<{}", repeat_count=10) == "text"
