import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from xcskit.dsl.types import Type, to_pair
from xcskit.dsl.vm.input_encoding import decode_inputs, encode_inputs


def test_single_bit_string_encodes_as_itself():
    assert encode_inputs((to_pair("0010"),), [Type.BITS]) == "0010"


@given(st.text("01"), st.fractions(), st.integers())
def test_decode_inputs_inverts_encode_inputs(bits, fraction, integer):
    types = [Type.BITS, Type.REAL, Type.INT]
    inputs = (to_pair(bits), to_pair(fraction), to_pair(integer))
    observation = np.array(list(map(int, encode_inputs(inputs, types))))
    assert decode_inputs(observation, types) == inputs
