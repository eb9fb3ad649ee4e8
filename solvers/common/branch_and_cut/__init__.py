"""Branch and cut for minimizing non-negative costs over variables that are 0 or 1.

OR-Tools solves the linear programs. Nothing that it reports is trusted: each bound is computed again from the dual
values, with an allowance for rounding, and holds whatever those values are.
"""
