"""Speed, memory and accuracy benchmarks, with xcsf, cvc5 and scikit-learn as baselines.

Run them with `make bench`. Each group is a module whose `BENCHMARKS` maps a name to a generator
function that takes `Options` and yields lines of results. The name, the function's docstring and
those lines form a section of docs/results.md.
"""
