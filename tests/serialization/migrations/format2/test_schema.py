import msgspec

from xcskit.schema import DateFormat, Feature, NumberFormat
from xcskit.serialization.migrations.format2.schema import migrate_feature


def test_migrate_feature_maps_every_key_of_format_2():
    stored_feature = {
        "name": "x",
        "kind": "text",
        "categories": ["oak"],
        "common": 1,
        "coverage": 0.5,
        "sort": "words",
        "notation": {
            "mark": ",",
            "unit": "%",
            "percent": 1.0,
            "largest_bare": 2.0,
            "zero_or_one": True,
        },
        "calendar": {"format": "%d/%m/%y", "zone": "UTC", "last_short_year": 2020},
        "left_out": True,
    }
    migrate_feature(stored_feature)
    assert msgspec.convert(stored_feature, Feature) == Feature(
        name="x",
        value_type="text",
        categories=("oak",),
        frequent_category_count=1,
        frequent_category_fraction=0.5,
        category_type="words",
        number_format=NumberFormat(",", "%", percent_scale=1.0, max_bare_value=2.0, is_binary=True),
        date_format=DateFormat("%d/%m/%y", "UTC", max_two_digit_year=2020),
        is_identifier=True,
    )
