"""Program synthesis from examples: recover the checksum of an undocumented device."""

import random
from pathlib import Path

import xcskit as xk

CRC_POLYNOMIAL = 0x31


def query_device(message: str) -> str:
    """Simulate the hardware's CRC-8. The search sees only its inputs and outputs."""
    register = 0
    for bit in message:
        feedback = (register >> 7) ^ int(bit)
        register = (register << 1) & 0xFF
        if feedback:
            register ^= CRC_POLYNOMIAL
    return f"{register:08b}"


def sample_message(byte_count: int, rng: random.Random) -> str:
    """Return `byte_count` random bytes as a bit string."""
    bit_count = 8 * byte_count
    return f"{rng.getrandbits(bit_count):0{bit_count}b}"


rng = random.Random(0)
training_messages = [sample_message(rng.randint(2, 4), rng) for _ in range(200)]
examples = {message: query_device(message) for message in training_messages}
checksum = xk.discover(examples.items(), name="checksum", random_state=0)
print(checksum)

test_messages = [sample_message(500, rng) for _ in range(100)]
correct_count = sum(checksum(message) == query_device(message) for message in test_messages)
print(f"Right on {correct_count} of 100 new messages of 500 bytes")

Path("crc.py").write_text(xk.export(checksum, "python"))
