"""What `help(greedyq.solve)` and an editor show."""

import inspect
import re
import typing

import greedyq
from greedyq.service.schemas.requests import FileOptions, SolveOptions
from greedyq.service.sdk.request import Options

PARAMETERS = inspect.signature(greedyq.solve).parameters


def test_solve_the_client_and_the_api_take_the_same_options():
    keywords = {name: one.annotation for name, one in PARAMETERS.items() if one.kind is one.KEYWORD_ONLY}
    assert keywords == {name: kind | None for name, kind in typing.get_type_hints(Options).items()}
    assert {*keywords, "problem"} == {*SolveOptions.model_fields, *FileOptions.model_fields}


def test_the_help_explains_every_parameter():
    arguments = inspect.getdoc(greedyq.solve).partition("Args:")[2].partition("Returns:")[0]
    assert re.findall(r"(?m)^    \**(\w+): \S", arguments) == list(PARAMETERS)
