"""Records how training cells were written, so that an export can check that it reads them."""

import re
from collections.abc import Iterable

import pandas as pd
from msgspec.structs import replace

from xcskit.exceptions import InputError
from xcskit.schema.dataframe import convert_to_series
from xcskit.schema.feature import Feature
from xcskit.schema.number_format import is_missing_marker
from xcskit.schema.text import normalize_text

_MASK_DIGITS = str.maketrans("0123456789", "1" * 10)  # ones are valid in every field of a date
_MASKED_FLOAT_LITERAL = re.compile(r"-?1+(\.1+)?(e[-+]1+)?")
_AMBIGUOUS_MASKED_LITERAL = re.compile(r"-?1{1,3}\.111")  # the point may group thousands
_DURATION_RAW_FORM = "1 days"


def record_raw_forms(feature: Feature, cells: object) -> Feature:
    """Return `feature` with the raw forms of its training `cells` added to `raw_forms`."""
    if feature.value_type == "empty":
        return feature
    column = convert_to_series(cells)
    if column.dtype.kind == "m":
        return replace(feature, raw_forms=(_DURATION_RAW_FORM,))
    if column.dtype.kind in "iufbM":
        return feature
    texts = [cell for cell in column.tolist() if isinstance(cell, str)]
    if feature.value_type == "text":
        raw_forms = _select_category_raw_forms(feature, texts)
    else:
        raw_forms = _mask_values(feature, texts)
    return replace(feature, raw_forms=tuple(sorted({*feature.raw_forms, *raw_forms})))


def drop_unused_raw_forms(feature: Feature) -> Feature:
    """Return `feature` without the raw forms of categories that it does not store."""
    if feature.value_type != "text" or not feature.raw_forms:
        return feature
    raw_forms = _select_category_raw_forms(feature, feature.raw_forms)
    return replace(feature, raw_forms=tuple(sorted(raw_forms)))


def _select_category_raw_forms(feature: Feature, texts: Iterable[str]) -> set[str]:
    """Return the `texts` that convert to a stored category of another name, or are missing."""
    categories = set(feature.categories)
    candidates = list(set(texts) - categories)
    try:
        _, names = feature.refine_and_convert(pd.Series(candidates, dtype=object))
    except InputError:  # `predict` rejects a candidate, so convert them separately
        if len(candidates) == 1:
            return set()
        return set().union(*(_select_category_raw_forms(feature, [text]) for text in candidates))
    is_stored = names.isin(categories) | names.isna()
    return {text for text, is_selected in zip(candidates, is_stored) if is_selected}


def _mask_values(feature: Feature, texts: Iterable[str]) -> set[str]:
    """Return the missing markers in `texts`, and the other texts with each digit replaced by 1."""
    text_by_mask = {text.translate(_MASK_DIGITS): text for text in set(texts)}
    has_decimal_comma = feature.number_format.decimal_separator == ","
    raw_forms = set()
    for mask, text in text_by_mask.items():
        is_ambiguous = has_decimal_comma and _AMBIGUOUS_MASKED_LITERAL.fullmatch(mask)
        if is_missing_marker(normalize_text(text)):
            raw_forms.add(text)
        elif is_ambiguous or not _MASKED_FLOAT_LITERAL.fullmatch(mask):
            raw_forms.add(mask)
    return raw_forms
