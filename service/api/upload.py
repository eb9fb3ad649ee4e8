"""Splits a request's body and query string into its input and its options."""

import hashlib
import io
import re
from dataclasses import dataclass
from typing import Any

from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header

from greedyq.problems.errors import InputError, quoted
from greedyq.problems.limits import Limits
from greedyq.problems.readers import json_values
from greedyq.problems.readers.text import as_utf8, unpack
from greedyq.problems.schema import own_options
from greedyq.service.jobs.inputs import File, FileRequest, JsonRequest, RawRequest
from greedyq.service.schemas.requests import is_list


@dataclass(frozen=True)
class Upload:
    body: bytes
    content_type: str
    query: list[tuple[str, str]]
    model: bytes | None = None  # the checkpoint file, if the request names an uploaded model
    gzipped: bool = False  # whether the request has `Content-Encoding: gzip`

    def content(self, limits: Limits) -> bytes:
        """The body without its content encoding. Decompressing takes time, so call this in the parser pool."""
        if not self.gzipped:
            return self.body
        content = unpack(self.body, limits)
        # A compressed file does not shrink again, unless it was made to multiply the limit on unpacking.
        if len(content) > 2**16 + 2 * len(self.body) and re.search(rb"\n\x1f\x8b\x08", b"\n" + content):
            raise InputError("the body holds a gzip file: send it without `Content-Encoding: gzip`")
        return content

    @property
    def boundary(self) -> bytes | None:
        """The multipart boundary, or None if the body is not a multipart form."""
        kind, parameters = parse_options_header(self.content_type)
        return parameters.get(b"boundary") if kind.lower() == b"multipart/form-data" else None

    def digest(self) -> str:
        """Hash the request, to recognize a retry. Idempotency records store this hash, so it must not change.

        The multipart boundary is left out, because a client picks a new one each time.
        """
        digest = hashlib.sha256(repr(sorted(self.query)).encode())
        boundary = self.boundary
        start = 0
        while boundary and (end := self.body.find(boundary, start)) >= 0:
            digest.update(memoryview(self.body)[start:end])
            start = end + len(boundary)
        digest.update(memoryview(self.body)[start:])
        return digest.hexdigest()


def as_request(upload: Upload, limits: Limits, option: str = "problem") -> RawRequest:
    """Treat the body as a file if this option is in the query string or the form, and otherwise as a JSON request."""
    request = as_file_request(upload, limits)
    if option in request.options:
        return request
    if upload.boundary is not None or request.options:
        raise InputError(
            f"{option}: a file upload needs it in the query string; a JSON request has all its options in the body"
        )
    warnings: list[str] = []
    return JsonRequest(_as_json(request.files[0].data, limits, option, warnings), upload.model, warnings)


def as_file_request(upload: Upload, limits: Limits) -> FileRequest:
    body = upload.content(limits)
    files, fields = ([File("", body)], []) if upload.boundary is None else _split_form(body, upload.boundary)
    options: dict[str, str] = {}
    for name, value in upload.query + fields:
        if name in options and not is_list(name):
            raise InputError(f"{quoted(name)} is given twice")
        options[name] = f"{options[name]},{value}" if name in options else value
    return FileRequest(files, options, upload.model)


def only_file(upload: Upload, limits: Limits) -> bytes:
    """Return the body, or the form's single file, for a route that takes no other options."""
    body = upload.content(limits)
    files, fields = ([File("", body)], []) if upload.boundary is None else _split_form(body, upload.boundary)
    if unknown := upload.query + fields:
        raise InputError(f"{quoted(unknown[0][0])}: unknown field")
    if len(files) != 1:
        raise InputError(f"a multipart request needs exactly one file, not {len(files)}")
    return files[0].data


def _as_json(body: bytes, limits: Limits, option: str, warnings: list[str]) -> dict[str, Any]:
    hint = f"send a JSON object, or a file with `{option}` in the query string"
    if not body:
        raise InputError(f"the body is empty: {hint}")
    data = as_utf8(unpack(body, limits), warnings)
    if not data[:1000].lstrip().startswith(b"{") and data[:1000].strip():
        raise InputError(f"the body is not a JSON object: {hint}")
    document = json_values.load(data, limits)
    json_values.require_types([document], {dict}, "an object", lambda _: "the body")
    return document


def _split_form(body: bytes, boundary: bytes) -> tuple[list[File], list[tuple[str, str]]]:
    """Split a multipart body, in memory, into its files and its (name, value) fields."""
    parts: list[tuple[io.BytesIO, io.BytesIO]] = []  # for each part: its header values, one per line, and its content
    ended = []
    callbacks: Any = {
        "on_part_begin": lambda: parts.append((io.BytesIO(), io.BytesIO())),
        "on_header_value": lambda data, start, end: parts[-1][0].write(data[start:end]),
        "on_header_end": lambda: parts[-1][0].write(b"\n"),
        "on_part_data": lambda data, start, end: parts[-1][1].write(data[start:end]),
        "on_end": lambda: ended.append(True),
    }
    try:
        MultipartParser(boundary, callbacks).write(body)
    except FormParserError as error:
        raise InputError(f"the multipart body is malformed: {error}") from error
    if not ended:
        raise InputError("the multipart body is truncated")
    files, fields = [], []
    for headers, content in parts:
        disposition = dict(map(parse_options_header, headers.getvalue().splitlines())).get(b"form-data", {})
        name = disposition.get(b"name", b"").decode(errors="replace")
        is_option = is_list(name) or name in own_options()  # even when it is sent as a file
        if not is_option and (name == "file" or b"filename" in disposition):
            files.append(File(disposition.get(b"filename", b"").decode(errors="replace"), content.getvalue(), name))
        else:
            fields.append((name, content.getvalue().decode("utf-8-sig", "replace")))
    return files, fields
