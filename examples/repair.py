"""Layered learning: decode a message that was sent three times over a noisy channel.

Each layer is a small function, and may call the functions of earlier layers.
"""

import random
from pathlib import Path

import xcskit as xk


def get_first_copy(bits: str) -> str:
    copy_length = len(bits) // 3
    return bits[:copy_length]


def get_second_copy(bits: str) -> str:
    copy_length = len(bits) // 3
    return bits[copy_length:-copy_length]


def get_third_copy(bits: str) -> str:
    copy_length = len(bits) // 3
    return bits[-copy_length:]


def compute_majority(a: str, b: str, c: str) -> str:
    """Return the bitwise majority of three bit strings."""
    return "".join("1" if column.count("1") >= 2 else "0" for column in zip(a, b, c))


def decode_message(bits: str) -> str:
    return compute_majority(get_first_copy(bits), get_second_copy(bits), get_third_copy(bits))


encoded_lengths = range(3, 22, 3)
layers = [
    xk.Layer("first", get_first_copy, encoded_lengths),
    xk.Layer("third", get_third_copy, encoded_lengths),
    xk.Layer("second", get_second_copy, encoded_lengths),
    xk.Layer("vote", compute_majority, range(1, 8)),
    xk.Layer("repaired", decode_message, encoded_lengths),
]
toolbox = xk.learn(layers, random_state=0)
decoder = toolbox["repaired"]
print(decoder)

rng = random.Random(0)
test_inputs = [f"{rng.getrandbits(3000):03000b}" for _ in range(100)]
correct_count = sum(decoder(bits) == decode_message(bits) for bits in test_inputs)
print(f"Right on {correct_count} of 100 new inputs of 3,000 bits")

Path("repaired.v").write_text(xk.export(decoder, "verilog", bits=24))
Path("repaired.dot").write_text(xk.export(decoder, "dot"))
