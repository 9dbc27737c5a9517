"""A learned function as a combinational Verilog module, for inputs of one width."""

import re

from xcskit.dsl.function import Function
from xcskit.dsl.primitives.verilog_signals import MAX_BITS, Signal, Unresolved
from xcskit.dsl.types import Type
from xcskit.exceptions import InputError
from xcskit.exporters.functions.circuit import NEVER, Circuit
from xcskit.exporters.identifiers import make_identifiers


def export_verilog(function: Function, bits: int | None) -> str:
    """Each string or integer is a port of `bits`, with a string's first bit most significant."""
    if set(function.arguments) - {Type.BITS, Type.INT, Type.BOOL}:
        raise InputError("a circuit takes bit strings, integers and Booleans, but no real numbers")
    if not bits or not 0 < bits <= MAX_BITS:
        raise InputError(f"Verilog needs the inputs' width, as --bits from 1 to {MAX_BITS:,}")
    circuit, reserved = Circuit(), {*_RESERVED.split(), "out", "out_length", "valid"}
    wire_names = {each.name for each in function.parameters if re.fullmatch(r"w\d+", each.name)}
    names = make_identifiers(
        (each.name for each in function.parameters), reserved | wire_names
    ).values()
    xs = [_port(circuit, name, kind, bits) for name, kind in zip(names, function.arguments)]
    try:
        out = circuit.apply(function, xs)
        if NEVER in out.valid:
            raise Unresolved("it has no value at that width")
        if out.denominator != 1 or out.items is not None:
            raise Unresolved("its result is not a whole number")
    except Unresolved as reason:
        raise InputError(
            f"{function.name!r} cannot be a circuit of {bits} bits: {reason}"
        ) from None
    width = out.length.high if out.length else out.width - (out.low >= 0)
    outputs = {f"{'signed ' * (out.low < 0)}{f'[{width - 1}:0] ' * (width > 1)}out": str(out)}
    if out.length and not out.length.fixed:
        outputs[f"[{out.length.width - 2}:0] out_length"] = str(out.length)
    if out.valid:
        outputs["valid"] = " && ".join(sorted(out.valid))
    ranges = (f"[{bits - 1}:0] " * (kind is not Type.BOOL) for kind in function.arguments)
    inputs = (f"input {span}{name}" for span, name in zip(ranges, names))
    ports = ", ".join([*inputs, *(f"output {port}" for port in outputs)])
    name = make_identifiers([function.name], _RESERVED.split())[function.name]
    assignments = (f"assign {port.split()[-1]} = {value};" for port, value in outputs.items())
    head = f"// Learned with xcskit. The first bit of a string is bit {bits - 1} of its port.\n"
    head += f"module {name} ({ports});"
    return "\n  ".join([head, *circuit.lines, *assignments]) + "\nendmodule\n"


def _port(circuit: Circuit, name: str, kind: Type, bits: int) -> Signal:
    text = f"{{1'b0, {name}}}"
    if kind is Type.BITS:
        return circuit.string(text, bits)
    return circuit.wire(text, 0, 1 if kind is Type.BOOL else 2**bits - 1)


# The keywords of Verilog (IEEE 1364), then of SystemVerilog (IEEE 1800), then of Icarus.
_RESERVED = """
always and assign automatic begin buf bufif0 bufif1 case casex casez cell cmos config deassign
default defparam design disable edge else end endcase endconfig endfunction endgenerate
endmodule endprimitive endspecify endtable endtask event for force forever fork function
generate genvar highz0 highz1 if ifnone incdir include initial inout input instance integer join
large liblist library localparam macromodule medium module nand negedge nmos nor noshowcancelled
not notif0 notif1 or output parameter pmos posedge primitive pull0 pull1 pulldown pullup
pulsestyle_ondetect pulsestyle_onevent rcmos real realtime reg release repeat rnmos rpmos rtran
rtranif0 rtranif1 scalared showcancelled signed small specify specparam strong0 strong1 supply0
supply1 table task time tran tranif0 tranif1 tri tri0 tri1 triand trior trireg unsigned use
uwire vectored wait wand weak0 weak1 while wire wor xnor xor

accept_on alias always_comb always_ff always_latch assert assume before bind bins binsof bit break
byte chandle checker class clocking const constraint context continue cover covergroup coverpoint
cross dist do endchecker endclass endclocking endgroup endinterface endpackage endprogram
endproperty endsequence enum eventually expect export extends extern final first_match foreach
forkjoin global iff ignore_bins illegal_bins implements implies import inside int interconnect
interface intersect join_any join_none let local logic longint matches modport nettype new nexttime
null package packed priority program property protected pure rand randc randcase randsequence ref
reject_on restrict return s_always s_eventually s_nexttime s_until s_until_with sequence shortint
shortreal soft solve static string strong struct super sync_accept_on sync_reject_on tagged this
throughout timeprecision timeunit type typedef union unique unique0 until until_with untyped var
virtual void wait_order weak wildcard with within

bool wone wreal
"""
