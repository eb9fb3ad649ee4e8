"""OpenAPI descriptions that FastAPI cannot derive, chiefly for routes that read their own bodies."""

from typing import Any

from pydantic import BaseModel

from greedyq.problems.registry import PROBLEMS
from greedyq.problems.schema import own_options
from greedyq.service.schemas.predictions import PredictOptions, PredictRequest
from greedyq.service.schemas.requests import FileOptions, Graph
from greedyq.service.schemas.responses import ProblemDocument

_TRIANGLE_WITH_TAIL = [["a", "b"], ["b", "c"], ["c", "a"], ["c", "d"]]

SOLVE_EXAMPLES = {name: {"problem": name, **problem.example} for name, problem in PROBLEMS.items() if problem.example}
EVALUATE_EXAMPLES = {
    "vertex_cover": {"problem": "vertex_cover", "graph": {"edges": _TRIANGLE_WITH_TAIL}, "solution": ["a", "c"]}
}
BATCH_EXAMPLES = {
    "max_cut": {"problem": "max_cut", "graphs": [{"edges": _TRIANGLE_WITH_TAIL}, {"edges": [[0, 1], [1, 2]]}]}
}

_FILE = {"type": "string", "format": "binary"}
_FILE_CONTENT = {
    "application/octet-stream": {"schema": _FILE},
    "multipart/form-data": {"schema": {"type": "object", "properties": {"file": _FILE}}},
}
FILE_BODY = {"requestBody": {"required": True, "content": _FILE_CONTENT}}


def _in_query(schemas: dict[str, Any], note: str = "Only for a file upload. ") -> list[dict[str, Any]]:
    """Describe options as query parameters."""
    parameters = []
    for name, option in schemas.items():
        # Leave out the default. Swagger UI would put it in the query string of a JSON request too.
        schema = {key: value for key, value in option.get("anyOf", [option])[0].items() if key != "default"}
        if name in own_options() and own_options()[name].kind in ("node", "json"):
            schema["type"] = "string"
        description = note + option["description"]
        parameters.append({"name": name, "in": "query", "description": description, "explode": False, "schema": schema})
    return parameters


PREDICT_BODY = {
    "parameters": _in_query(PredictOptions.model_json_schema()["properties"]),
    "requestBody": {
        "required": True,
        "content": {
            "application/json": {
                "schema": PredictRequest.model_json_schema(),
                "example": {"model": "solubility", "data": [{"smiles": "CCO"}]},
            },
            "application/octet-stream": {"schema": _FILE},
            "multipart/form-data": {
                "schema": {
                    "type": "object",
                    "properties": {
                        name: _FILE for name in PredictRequest.model_fields if name not in PredictOptions.model_fields
                    },
                }
            },
        },
    },
}


def media(kind: str) -> dict[int | str, dict[str, Any]]:
    """Describe a 200 response whose body is text of the media type `kind`."""
    return {200: {"content": {kind: {"schema": {"type": "string"}}}}}


def errors(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """Describe an error response for each status code."""
    content = {"application/problem+json": {"schema": ProblemDocument.model_json_schema()}}
    return {status: {"content": content} for status in statuses}


def file_with(options: type[BaseModel]) -> dict[str, Any]:
    """Describe a body that is a file, with these options in the query string."""
    return {"parameters": _in_query(options.model_json_schema()["properties"], note=""), **FILE_BODY}


def _own_option_schemas() -> dict[str, Any]:
    """Each is optional here, since only some problems take it."""
    schemas = {}
    for name, option in own_options().items():
        whole = PROBLEMS[option.problems[0]].formats.load("options").model_json_schema()
        schema = _without_references(whole["properties"][name], whole.get("$defs", {}))
        head = {"title": schema.pop("title"), "description": option.description, "default": None}
        del schema["description"]
        schemas[name] = head | {"anyOf": schema.get("anyOf", [schema, {"type": "null"}])}
    return schemas


def _without_references(schema: Any, definitions: dict[str, Any]) -> Any:
    if isinstance(schema, list):
        return [_without_references(item, definitions) for item in schema]
    if not isinstance(schema, dict):
        return schema
    if "$ref" in schema:
        schema = definitions[schema["$ref"].rpartition("/")[2]]
    return {key: _without_references(value, definitions) for key, value in schema.items()}


def request_or_file(request: type[BaseModel], examples: dict[str, Any], many: bool = False) -> dict[str, Any]:
    """Describe a body that is either a JSON request, or a file with its options in the query string.

    With `many`, the JSON request has a list `graphs` instead of one `graph`.
    """
    schema = request.model_json_schema()
    schema["properties"] |= _own_option_schemas()
    options = schema["properties"] | FileOptions.model_json_schema()["properties"]
    graph = Graph.model_json_schema()
    graph_field = {"graphs": {"type": "array", "items": graph, "minItems": 1}} if many else {"graph": graph}
    schema["properties"] = graph_field | schema["properties"]
    schema["required"] += graph_field
    return {
        "parameters": _in_query(options),
        "requestBody": {
            "required": True,
            "content": {
                "application/json": {"schema": schema, "examples": {n: {"value": v} for n, v in examples.items()}},
                **_FILE_CONTENT,
            },
        },
    }
