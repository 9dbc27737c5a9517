"""The typed expression language: values, primitives, trees, functions and their interpreter."""

lazy from xcskit.dsl.function import Function
lazy from xcskit.dsl.library import Toolbox
lazy from xcskit.dsl.primitives.base import primitive
lazy from xcskit.dsl.primitives.registry import ARITHMETIC
lazy from xcskit.dsl.types import Bits

__all__ = ["ARITHMETIC", "Bits", "Function", "Toolbox", "primitive"]
