"""Layered learning with XCSCF* (Alvarez, Nguyen, Browne and Zhang).

A curriculum splits a problem into subproblems, called layers. Each is learned from reward alone,
and its rules are compacted into a function. The function joins the toolbox, from which later layers
reuse it and its code fragments.
"""

lazy from xcskit.layered.layer import Layer
lazy from xcskit.layered.learning import Progress, learn

__all__ = ["Layer", "Progress", "learn"]
