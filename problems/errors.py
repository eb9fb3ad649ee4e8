"""What can be wrong with an input or a solution."""


class InputError(ValueError):
    """The input is at fault. The message names the cause, and the line or field."""


class InfeasibleError(ValueError):
    """A solution breaks the problem's rules."""
