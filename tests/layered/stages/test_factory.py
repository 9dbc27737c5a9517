import numpy as np
import pytest
from support.layered import ONES, count_ones, make_layer
from support.synthesis import BITS, X, label_inputs, list_all_strings, make_function

import xcskit as xk
from xcskit.dsl.ast import Call, Input, make_call
from xcskit.dsl.library import Toolbox
from xcskit.dsl.primitives.axioms import AXIOMS
from xcskit.dsl.types import Type
from xcskit.exceptions import InputError
from xcskit.layered.layer import Layer
from xcskit.layered.stages.factory import StageFactory
from xcskit.layered.stages.population import LookupTableStage, PopulationStage
from xcskit.layered.stages.synthesis import SynthesisStage

SYSTEM = xk.PRESETS["xcscf-star"]
COUNTING_LAYER = make_layer(count_ones)
INTEGER_LAYER = Layer("f", examples=[(n, n // 2) for n in range(40)])
LIST_LAYER = Layer("f", examples=[([n, 0.5], n) for n in range(40)])
XS = Input(Type.REALS, 0, "xs")
FAST_FUNCTION = make_function(ONES, name="fast")
LIST_FUNCTION = make_function(make_call("total", XS), [XS], name="slow")


def make_stages(layer, *, functions=(), primitives=(), system=SYSTEM, use_heuristics=True):
    rng = np.random.default_rng(0)
    factory = StageFactory(system, primitives, use_heuristics)
    return factory.make_stages(layer.name, layer.exam(rng), Toolbox(functions), rng)


def list_schedule(layer, **options):
    return [(type(stage), start_budget) for stage, start_budget in make_stages(layer, **options)]


def make_first_population(layer, **options):
    stages = make_stages(layer, **options)
    return next(stage for stage, _ in stages if isinstance(stage, PopulationStage))


def test_bit_string_layer_with_few_outputs_gets_every_stage():
    assert list_schedule(COUNTING_LAYER) == [
        (SynthesisStage, 500),
        (PopulationStage, 0),
        (PopulationStage, 3000),
        (PopulationStage, 6000),
        (LookupTableStage, 6000),
    ]


def test_layer_with_many_outputs_gets_no_lookup_table():
    schedule = list_schedule(make_layer(lambda bits: int(bits, 2)))
    assert schedule[-1] == (PopulationStage, 6000)


def test_integer_layer_gets_no_population_with_conditions():
    assert list_schedule(INTEGER_LAYER)[1:] == [(PopulationStage, 0), (PopulationStage, 3000)]


@pytest.mark.parametrize(
    "layer",
    [
        pytest.param(make_layer(count_ones, noise=0.1), id="noise"),
        pytest.param(make_layer(count_ones, widths=[2]), id="few examples"),
        pytest.param(LIST_LAYER, id="list argument"),
        pytest.param(Layer("f", examples=[(n / 2, n) for n in range(40)]), id="real argument"),
        pytest.param(Layer("f", examples=[(n, f"{n:b}") for n in range(40)]), id="number to bits"),
    ],
)
def test_layer_that_populations_cannot_learn_gets_only_synthesis(layer):
    assert list_schedule(layer) == [(SynthesisStage, 0)]


def test_synthesis_starts_immediately_with_several_arguments():
    inputs = [(bits, "01") for bits in list_all_strings(6)]
    layer = Layer("f", examples=label_inputs(lambda pair: count_ones(pair[0]), inputs))
    assert list_schedule(layer)[0] == (SynthesisStage, 0)


def test_synthesis_starts_immediately_with_a_slow_function_in_the_toolbox():
    assert list_schedule(COUNTING_LAYER, functions=[LIST_FUNCTION])[0] == (SynthesisStage, 0)


def test_conditions_specify_a_fixed_number_of_bits():
    *_, conditional, table = (stage for stage, _ in make_stages(make_layer(count_ones, widths=[6])))
    assert conditional._system.condition == xk.Ternary(wildcard_rate=0.75, mutation_rate=0.5 / 6)
    assert table._system.condition == xk.Ternary(wildcard_rate=0.33, mutation_rate=0.5 / 6)


@pytest.mark.parametrize(("depth", "expected_depths"), [(2, [2, 3]), (6, [6, 6])])
def test_second_population_is_one_level_deeper_up_to_the_limit(depth, expected_depths):
    system = SYSTEM.replace(action=xk.FragmentAction(depth=depth))
    populations = make_stages(INTEGER_LAYER, system=system)[1:]
    assert [stage._system.action.depth for stage, _ in populations] == expected_depths


def test_populations_reuse_only_fast_functions_and_their_fragments():
    real_function = make_function(X, [X], name="identity")
    functions = [FAST_FUNCTION, LIST_FUNCTION, real_function]
    symbol_table = make_first_population(COUNTING_LAYER, functions=functions)._symbol_table
    assert set(symbol_table.callees) == {*AXIOMS, FAST_FUNCTION, real_function}
    assert symbol_table.fragments == (Call(FAST_FUNCTION, (BITS,)),)


def test_populations_use_a_custom_primitive():
    @xk.primitive
    def mirror(bits: str) -> str:
        return bits[::-1]

    population = make_first_population(COUNTING_LAYER, primitives=[mirror])
    assert mirror in population._symbol_table.callees


def test_paper_mode_has_one_population():
    assert list_schedule(COUNTING_LAYER, use_heuristics=False) == [(PopulationStage, 0)]


def test_paper_mode_has_the_settings_of_the_paper():
    population = make_first_population(make_layer(len), use_heuristics=False)
    paper_action = xk.FragmentAction(small_constants=False, root_leaf_rate=0)
    assert population._system == SYSTEM.replace(action=paper_action)
    assert population._possible_outputs == ((3, 1), (4, 1), (5, 1))


def test_paper_mode_has_no_conditions_on_an_integer():
    population = make_first_population(INTEGER_LAYER, use_heuristics=False)
    assert population._system.condition.wildcard_rate == 1


@pytest.mark.parametrize(
    ("layer", "message"),
    [
        (make_layer(count_ones, noise=0.1), "`aids=False`, `noise` must be 0; got 0.1"),
        (LIST_LAYER, "`aids=False`, no argument may be a list"),
    ],
)
def test_paper_mode_rejects_noise_and_lists(layer, message):
    with pytest.raises(InputError, match=message):
        make_stages(layer, use_heuristics=False)


def test_system_must_have_a_fragment_action():
    with pytest.raises(InputError, match=r"`system` must have a FragmentAction.*got Discrete"):
        make_stages(COUNTING_LAYER, system=xk.PRESETS["xcs"])


def test_oldest_functions_of_a_large_toolbox_join_in_a_later_stage():
    functions = [make_function(ONES, name=f"count{index}") for index in range(200)]
    (first_stage, _), *_, (last_stage, start_budget) = make_stages(
        COUNTING_LAYER, functions=functions
    )
    assert list(first_stage._problem.toolbox.values()) == functions[-40:]
    assert "count0" in first_stage._problem.reserved_names
    assert (len(last_stage._problem.toolbox), start_budget) == (200, 3000)
