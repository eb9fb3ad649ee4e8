"""The web page, which loads nothing from other hosts."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from starlette.types import Scope

from greedyq.problems.base import Problem
from greedyq.problems.reduction import Fixed
from greedyq.problems.registry import PROBLEMS
from greedyq.problems.schema import OwnOption, own_options
from greedyq.service.jobs.problem_options import option_names

_FOLDER = Path(__file__).resolve().parents[2] / "web"
# Without this, a browser could run cached scripts of one release beside those of the next.
_ALWAYS_CHECK = {"Cache-Control": "no-cache"}
# The drawings and the plots set inline styles.
_CONTENT_SECURITY_POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; frame-ancestors 'none'"
)


class _CheckedFiles(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(_ALWAYS_CHECK)
        return response


def _described(problem: Problem[Any]) -> dict[str, Any]:
    own = problem.formats.load("options").model_fields
    return {
        "options": option_names(problem),
        "required": [name for name, field in own.items() if field.is_required()],
        "fixing": [name for name in own if name in Fixed._fields],
        "nested": problem.answer_kind.is_nested,
        "ordered": problem.answer_kind.is_ordered,
    }


def _field(option: OwnOption) -> dict[str, Any]:
    """An entry of `FIELDS` in form/fields.js."""
    lowest = [getattr(item, name) for item in option.field.metadata for name in ("gt", "ge") if hasattr(item, name)]
    limits = {"step": 1 if option.kind == "integer" else "any"} | ({"min": lowest[0]} if lowest else {})
    kind = {"integer": "number", "json": "lines"}.get(option.kind, option.kind)
    return asdict(option.control) | {"kind": kind, "limits": limits}


def add_page(app: FastAPI) -> None:
    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        headers = _ALWAYS_CHECK | {"Content-Security-Policy": _CONTENT_SECURITY_POLICY}
        return FileResponse(_FOLDER / "index.html", headers=headers)

    @app.get("/web/problems.json", include_in_schema=False)
    async def problems() -> dict[str, Any]:
        """The problems that the page offers, with their options. Unlike `/v1/problems`, it needs no API key."""
        offered = [problem for name, problem in PROBLEMS.items() if (_FOLDER / "problems" / f"{name}.js").exists()]
        described = {problem.name: _described(problem) for problem in offered}
        required = {name for problem in described.values() for name in problem["required"]}
        required_first = sorted(own_options().items(), key=lambda item: item[0] not in required)
        return {
            "problems": described,
            "fields": {name: _field(option) for name, option in required_first},
        }

    app.mount("/web", _CheckedFiles(directory=_FOLDER))
