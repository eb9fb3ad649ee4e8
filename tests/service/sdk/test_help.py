"""What `help(greedyq.solve)` and an editor show."""

import inspect
import re

import greedyq
from greedyq.problems.schema import own_options
from greedyq.service.schemas.requests import FileOptions, SolveOptions

PARAMETERS = inspect.signature(greedyq.solve).parameters


def test_solve_the_client_and_the_api_take_the_same_options():
    for function in (greedyq.solve, greedyq.Client.solve, greedyq.Client.submit, greedyq.Client.batch):
        keywords = {
            name for name, one in inspect.signature(function).parameters.items() if one.kind is one.KEYWORD_ONLY
        }
        assert {*keywords, "problem"} == {*SolveOptions.model_fields, *FileOptions.model_fields, *own_options()}


def test_the_help_explains_every_parameter():
    arguments = inspect.getdoc(greedyq.solve).partition("Args:")[2].partition("Returns:")[0]
    assert re.findall(r"(?m)^    \**(\w+): \S", arguments) == list(PARAMETERS)
