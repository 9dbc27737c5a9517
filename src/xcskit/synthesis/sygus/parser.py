"""Parsing of programming-by-example tasks on bit vectors, in SyGuS version 1 or 2 (sygus.org)."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from xcskit._utils.text import format_count
from xcskit.dsl.ast import Constant, Input, Tree, make_evaluator
from xcskit.dsl.examples import Example, Signature
from xcskit.dsl.types import Pair, Type
from xcskit.exceptions import InputError
from xcskit.io.s_expression import (
    Expression,
    format_expression,
    parse_expressions,
    read_expressions,
)
from xcskit.io.text import Source, get_source_name
from xcskit.synthesis.bitvector.grammar import Grammar, Production, make_hole
from xcskit.synthesis.sygus.derivation import SourceProduction, mark_holes
from xcskit.synthesis.sygus.terms import WORD_SORT, TermParser

_MAX_PRODUCTIONS = 500
_MAX_NONTERMINALS = 50
_IGNORED_COMMANDS = (
    "set-option",
    "set-options",
    "set-info",
    "set-feature",
    "check-synth",
    "declare-var",
    "exit",
)
_UNSUPPORTED_LOGICS = {
    "LIA": "integer arithmetic",
    "NIA": "integer arithmetic",
    "LRA": "real arithmetic",
    "NRA": "real arithmetic",
    "SLIA": "strings",
    "S": "strings",
}
_UNSUPPORTED_COMMANDS = {
    "synth-inv": "invariant synthesis",
    "inv-constraint": "invariant synthesis",
    "chc-constraint": "Horn clauses",
    "optimize-synth": "optimization",
    "declare-datatype": "datatypes",
    "declare-datatypes": "datatypes",
    "declare-oracle-fun": "oracles",
}
# The nonterminals of a task that has no grammar.
_DEFAULT_WORD_NONTERMINAL, _DEFAULT_BOOLEAN_NONTERMINAL = parse_expressions("""
(w W ((Variable W) (Constant W) (bvnot w) (bvneg w) (bvand w w) (bvor w w) (bvxor w w) (bvadd w w)
    (bvsub w w) (bvmul w w) (bvshl w w) (bvlshr w w) (bvashr w w) (ite p w w)))
(p Bool ((Variable Bool) (= w w) (bvult w w) (bvslt w w) (not p) (and p p) (or p p)))
""")
# `(Constant sort)` allows any constant. These are tried first, and the width minus 1.
_COMMON_CONSTANTS = (0, 1, -1, 2, 4, 8)


class SygusTask(NamedTuple):
    """The function to synthesize.

    Attributes:
        name: Its name.
        signature: Its parameters and result type.
        width: The width of all bit vectors.
        productions: The productions of its grammar, other than arbitrary bit-vector constants.
        constant_symbols: The symbols that derive any bit-vector constant.
        examples: The distinct examples.
    """

    name: str
    signature: Signature
    width: int
    productions: list[SourceProduction]
    constant_symbols: list[int]
    examples: list[Example]

    @property
    def grammar(self) -> Grammar:
        """The grammar, with a few common values for its arbitrary constants."""
        return self.make_grammar(())

    def make_grammar(self, extra_values: Iterable[int]) -> Grammar:
        """Return the grammar, with the common values and `extra_values` as arbitrary constants."""
        values = [*_COMMON_CONSTANTS, self.width - 1, *extra_values]
        constants = [
            Production(symbol, (), Constant((value, self.width), Type.BITS))
            for symbol in self.constant_symbols
            for value in dict.fromkeys(value % 2**self.width for value in values)
        ]
        return Grammar([*(production for production, _ in self.productions), *constants])


class _SynthFun(NamedTuple):
    name: str
    signature: Signature
    grammar: Expression | None
    is_version_1: bool


class _Nonterminal(NamedTuple):
    name: Expression
    sort: Expression
    alternatives: Expression


def read_task(source: Source) -> SygusTask:
    """Read the task in the file `source`.

    Raises:
        InputError: If the task is malformed, or is not one of examples on bit vectors.
    """
    commands = read_expressions(source)
    try:
        return parse_task(commands)
    except InputError as error:
        raise InputError(
            f"{get_source_name(source)} is not a supported SyGuS task: {error}"
        ) from None


def parse_task(commands: Sequence[Expression]) -> SygusTask:
    """Return the task that `commands` state, or raise InputError."""
    parser = TermParser()
    target, constraints = _parse_commands(commands, parser)
    signature = target.signature
    if not (constraints and parser.width and signature.parameters):
        raise InputError("the task has no examples of a function with bit-vector parameters")
    examples = [
        example
        for constraint in constraints
        for example in _iter_examples(constraint, target, parser)
    ]
    productions, constant_symbols = _parse_grammar(target, parser)
    production_count = len(productions) + len(constant_symbols)
    if not 0 < production_count <= _MAX_PRODUCTIONS:
        raise InputError(
            f"the grammar must have 1 to {_MAX_PRODUCTIONS} productions; got {production_count}"
        )
    outputs = dict(examples)
    for inputs, output in examples:
        if outputs[inputs] != output:
            raise InputError(
                "the examples contradict each other for the input "
                f"{signature.format_inputs(inputs)}"
            )
    distinct_examples = list(dict.fromkeys(examples))
    return SygusTask(
        target.name, signature, parser.width, productions, constant_symbols, distinct_examples
    )


def _parse_commands(
    commands: Sequence[Expression], parser: TermParser
) -> tuple[_SynthFun, list[Expression]]:
    """Pass the definitions to `parser`, and return the synth-fun and the constraints."""
    targets = []
    constraints = []
    for command in commands:
        match command:
            case ("set-logic", str(logic)):
                _check_logic(logic)
            case ("define-fun", str(name), declarations, sort, body):
                parser.define_function(name, declarations, sort, body)
            case ("define-sort", str(name), *_, sort):
                parser.define_sort(name, parser.parse_sort(sort))
            case ("synth-fun", str(name), declarations, sort, *grammar):
                parameters = parser.parse_parameters(declarations)
                signature = Signature(parameters, parser.parse_sort(sort))
                # Version 2 predeclares the nonterminals in a list before the grammar.
                rules = grammar[-1] if grammar else None
                targets.append(_SynthFun(name, signature, rules, is_version_1=len(grammar) == 1))
            case ("constraint", constraint):
                constraints.append(constraint)
            case (str(keyword), *_) if keyword in _UNSUPPORTED_COMMANDS:
                raise InputError(
                    f"{keyword} is a command for {_UNSUPPORTED_COMMANDS[keyword]}, and only "
                    "input-output examples are supported"
                )
            case (keyword, *_) if keyword in _IGNORED_COMMANDS:
                pass
            case _:
                raise InputError(f"the command {format_expression(command)} is not supported")
    if len(targets) != 1:
        raise InputError(f"the task must have exactly one synth-fun; got {len(targets)}")
    return targets[0], constraints


def _check_logic(logic: str) -> None:
    if theory := _UNSUPPORTED_LOGICS.get(logic.removeprefix("PBE_").removeprefix("Inv_")):
        raise InputError(f"the logic is {logic} ({theory}), and only bit vectors are supported")


def _iter_examples(
    constraint: Expression, target: _SynthFun, parser: TermParser
) -> Iterator[Example]:
    """Yield the examples that `constraint` states, such as `(= (f #x01) #x02)`."""

    def evaluate_constant(expression: Expression, expected_type: Type) -> Pair:
        try:
            return make_evaluator(parser.parse_term(expression, expected_type, {}))(())
        except InputError as error:
            raise InputError(
                f"the constraint {format_expression(constraint)} is not an example: {error}"
            ) from None

    output: Expression
    match constraint:
        case ("and", *conjuncts):
            for conjunct in conjuncts:
                yield from _iter_examples(conjunct, target, parser)
            return
        case ("=", (callee, *arguments), output) if callee == target.name:
            pass
        case ("=", output, (callee, *arguments)) if callee == target.name:
            pass
        case (callee, *arguments) if callee == target.name:
            output = "true"
        case ("not", (callee, *arguments)) if callee == target.name:
            output = "false"
        case _:
            raise InputError(
                f"the constraint {format_expression(constraint)} is a logical specification, not "
                "an example"
            )
    signature = target.signature
    if len(arguments) != len(signature.parameters):
        raise InputError(
            f"{format_expression(target.name)} takes "
            f"{format_count(len(signature.parameters), 'argument')}; got {len(arguments)} in "
            f"{format_expression(constraint)}"
        )
    inputs = tuple(map(evaluate_constant, arguments, signature.arguments, strict=True))
    yield Example(inputs, evaluate_constant(output, signature.result))


def _parse_grammar(
    target: _SynthFun, parser: TermParser
) -> tuple[list[SourceProduction], list[int]]:
    """Parse the target's grammar or the default one, with start symbol 0.

    Returns:
        The `productions` and `constant_symbols` of `SygusTask`.
    """
    signature = target.signature
    grammar = target.grammar
    variables: dict[str, Tree] = {parameter.name: parameter for parameter in signature.parameters}
    if grammar is None:
        parser.define_sort(WORD_SORT, Type.BITS)
        variables = {}
        grammar = (_DEFAULT_WORD_NONTERMINAL, _DEFAULT_BOOLEAN_NONTERMINAL)
        if signature.result is not Type.BITS:
            grammar = grammar[::-1]

    def is_named_start(nonterminal: _Nonterminal) -> bool:
        has_result_sort = parser.parse_sort(nonterminal.sort) is signature.result
        return target.is_version_1 and nonterminal.name == "Start" and has_result_sort

    # Version 1 of the format names the start symbol, and version 2 lists it first.
    nonterminals = sorted(_parse_nonterminals(grammar), key=is_named_start, reverse=True)
    symbols = {
        nonterminal.name: (symbol, parser.parse_sort(nonterminal.sort))
        for symbol, nonterminal in enumerate(nonterminals)
    }
    if len(symbols) < len(nonterminals):
        names = [nonterminal.name for nonterminal in nonterminals]
        duplicate_name = next(name for name in names if names.count(name) > 1)
        raise InputError(
            "the nonterminals of the grammar must have distinct names; "
            f"got {format_expression(duplicate_name)} more than once"
        )
    if parser.parse_sort(nonterminals[0].sort) is not signature.result:
        raise InputError(
            f"the start symbol {format_expression(nonterminals[0].name)} must have the sort of "
            f"the function; got {format_expression(nonterminals[0].sort)}"
        )
    productions = []
    constant_symbols = []
    for nonterminal in nonterminals:
        symbol, symbol_type = symbols[nonterminal.name]
        for alternative in nonterminal.alternatives:
            match alternative:
                case ("Constant", _) if symbol_type is Type.BITS:
                    constant_symbols.append(symbol)
                case ("Constant" | "Variable" | "InputVariable" as keyword, _):
                    productions += _list_terminals(keyword, symbol, symbol_type, signature)
                case _:
                    production = _parse_production(
                        nonterminal, alternative, symbols, variables, parser
                    )
                    productions.append(
                        SourceProduction(production, mark_holes(alternative, symbols))
                    )
    return productions, constant_symbols


def _parse_nonterminals(grammar: Expression) -> list[_Nonterminal]:
    nonterminals = [
        _Nonterminal(*entry)
        for entry in grammar
        if isinstance(entry, tuple) and len(entry) == 3 and isinstance(entry[2], tuple)
    ]
    if not 0 < len(nonterminals) == len(grammar) <= _MAX_NONTERMINALS:
        raise InputError(
            f"the grammar must be a list of 1 to {_MAX_NONTERMINALS} (name sort productions) "
            f"entries; got {format_expression(grammar)}"
        )
    return nonterminals


def _list_terminals(
    keyword: str, symbol: int, symbol_type: Type, signature: Signature
) -> list[SourceProduction]:
    """Return the productions of `(Constant Bool)` or `(Variable sort)`."""
    terminals: dict[str, Constant | Input]
    if keyword == "Constant":
        terminals = {"false": Constant.from_value(False), "true": Constant.from_value(True)}
    else:
        terminals = {parameter.name: parameter for parameter in signature.parameters}
    return [
        SourceProduction(Production(symbol, (), terminal), source)
        for source, terminal in terminals.items()
        if terminal.result is symbol_type
    ]


def _has_let(expression: Expression) -> bool:
    if isinstance(expression, str):
        return False
    return expression[:1] == ("let",) or any(map(_has_let, expression))


def _parse_production(
    nonterminal: _Nonterminal,
    alternative: Expression,
    symbols: Mapping[Expression, tuple[int, Type]],
    variables: Mapping[str, Tree],
    parser: TermParser,
) -> Production:
    """Parse one `alternative` of `nonterminal`, with a hole for each nonterminal in it."""
    if _has_let(alternative):
        raise InputError("a grammar with let is not supported")
    hole_symbols: list[int] = []

    def make_next_hole(name: str) -> Tree | None:
        if name not in symbols:
            return None
        hole_symbol, hole_type = symbols[name]
        hole_symbols.append(hole_symbol)
        return make_hole(len(hole_symbols) - 1, hole_type)

    symbol, symbol_type = symbols[nonterminal.name]
    template = parser.parse_term(alternative, symbol_type, variables, make_next_hole)
    return Production(symbol, tuple(hole_symbols), template)
