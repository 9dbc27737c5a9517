"""SyGuS bit-vector tasks that are specified by examples, compared with cvc5."""

import re
import subprocess
import sys
import time
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

import xcskit as xk
from benchmarks.measure import Options
from xcskit.dsl.ast import count_nodes

_TIMEOUT_SECONDS = 10
_CVC5_TASK_COUNT = 20
# Reads a task from stdin and a CPU limit from argv. Prints the solution, then the CPU seconds.
_CVC5_SCRIPT = """
import resource, sys, time, cvc5
solver = cvc5.Solver(cvc5.TermManager())
solver.setOption("sygus", "true")
# As in the cvc5 executable. Incremental mode disables its programming-by-example solver.
solver.setOption("incremental", "false")
parser = cvc5.InputParser(solver)
parser.setStringInput(cvc5.InputLanguage.SYGUS_2_1, sys.stdin.read(), "task")
start_time = time.process_time()
timeout_seconds = int(sys.argv[1])
resource.setrlimit(resource.RLIMIT_CPU, (timeout_seconds, timeout_seconds))
while not (command := parser.nextCommand()).isNull():
    print(command.invoke(solver, parser.getSymbolManager()))
print(time.process_time() - start_time)
"""


class SolverResult(NamedTuple):
    """The CPU time on one task, and the size of the solution, which is 0 if there is none."""

    seconds: float
    node_count: int


def measure_tasks(options: Options) -> Iterator[str]:
    """Tasks solved, CPU time and solution size, with a timeout of 10 s per task.

    The search was tuned on the half of the tasks whose file names have an even CRC-32. cvc5 runs
    on 20 tasks of each suite, evenly spaced through the held-out half.
    """
    if options.data_directory is None:
        return
    for suite in ("conditional", "deobfuscation"):
        paths = sorted((options.data_directory / "sygus" / suite).glob("*.sl"))
        _solve_with_xcskit(paths[0])  # compiles
        results = {path: _solve_with_xcskit(path) for path in paths}

        tuning_paths = [path for path in paths if _is_tuning_task(path)]
        held_out_paths = [path for path in paths if not _is_tuning_task(path)]
        for label, half in (("tuning half", tuning_paths), ("held-out half", held_out_paths)):
            yield f"{suite}, {label}: {_format_results([results[path] for path in half])}"

        stride = len(held_out_paths) // _CVC5_TASK_COUNT
        cvc5_paths = held_out_paths[::stride][:_CVC5_TASK_COUNT]
        xcskit_results = [results[path] for path in cvc5_paths]
        yield f"{suite}, cvc5's tasks: xcskit {_format_results(xcskit_results)}"
        cvc5_results = [_solve_with_cvc5(path) for path in cvc5_paths]
        yield f"{suite}, cvc5's tasks: cvc5 {_format_results(cvc5_results)}"


def _is_tuning_task(path: Path) -> bool:
    return zlib.crc32(path.name.encode()) % 2 == 0


def _solve_with_xcskit(path: Path) -> SolverResult:
    start_time = time.process_time()
    try:
        function = xk.discover(path, max_seconds=_TIMEOUT_SECONDS)
    except xk.LearningFailed:
        node_count = 0
    else:
        node_count = count_nodes(function.rules[0].action)
    return SolverResult(time.process_time() - start_time, node_count)


def _solve_with_cvc5(path: Path) -> SolverResult:
    command = [sys.executable, "-c", _CVC5_SCRIPT, str(_TIMEOUT_SECONDS)]
    task_text = _convert_to_sygus2(path.read_text())
    process = subprocess.run(command, input=task_text, capture_output=True, text=True)
    if process.returncode > 0:
        raise RuntimeError(f"cvc5 exited with {process.returncode} on {path}:\n{process.stderr}")
    is_timed_out = process.returncode < 0  # the CPU limit ends the process with a signal
    if is_timed_out or "define-fun" not in process.stdout:
        return SolverResult(_TIMEOUT_SECONDS, node_count=0)
    _, _, text_after_signature = process.stdout.rpartition(")) (_ BitVec 64)")
    *solution_tokens, seconds = re.findall(r"[^\s()]+", text_after_signature)
    return SolverResult(float(seconds), len(solution_tokens))


def _convert_to_sygus2(text: str) -> str:
    """Convert a task from version 1 of the format, if necessary. cvc5 reads only version 2."""
    if "(_ BitVec" in text:
        return text
    text = text.replace("(BitVec", "(_ BitVec")
    # Version 2 declares the nonterminals before the grammar.
    return re.sub(r"\(\s*\(Start (\(_ BitVec \d+\))", r"((Start \1)) ((Start \1", text, count=1)


def _format_results(results: Sequence[SolverResult]) -> str:
    cpu_times = [result.seconds for result in results]
    solution_sizes = [result.node_count for result in results if result.node_count]
    return (
        f"{len(solution_sizes)} of {len(results)} solved, {sum(cpu_times):.1f} s in total, "
        f"median {np.median(cpu_times):.3f} s and {np.median(solution_sizes):.0f} nodes"
    )


BENCHMARKS = {"tasks": measure_tasks}
