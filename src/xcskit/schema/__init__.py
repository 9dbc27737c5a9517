"""Column type inference and conversion, shared by files, data frames and arrays."""

lazy from xcskit.schema.datetime import DateFormat
lazy from xcskit.schema.feature import Feature
lazy from xcskit.schema.numeric import NumberFormat
lazy from xcskit.schema.table import TypedTable

__all__ = ["DateFormat", "Feature", "NumberFormat", "TypedTable"]
