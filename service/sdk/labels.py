"""Encodes any hashable label as an integer or a string for JSON, and restores it in responses."""

from collections.abc import Hashable
from numbers import Integral
from typing import Any, TypeVar

from pydantic import BaseModel

from greedyq.problems.errors import InputError, quoted

Document = TypeVar("Document", bound=BaseModel)

_LABEL_LISTS = "solution", "walk", "nodes", "chosen", "added", "opposite"  # response fields that list labels


class LabelMap:
    """Integers and strings are sent unchanged. Any other label is sent as its repr, so that errors can name it."""

    def __init__(self) -> None:
        self._encoded: dict[Hashable, int | str] = {}
        self._original: dict[str, Hashable] = {}  # keyed by text, because the API may return 7 for "7"
        self.elements: LabelMap | None = None  # a separate map, because a set and an element may share a name

    def encode(self, label: Any) -> int | str:
        """Return the label's encoding. If another label already has the same text, a suffix makes it unique."""
        try:
            encoded = self._encoded.get(label)
        except TypeError:
            raise InputError(f"the label {quoted(label)} is not hashable: use a tuple instead") from None
        if encoded is None:
            is_integer = isinstance(label, Integral) and not isinstance(label, bool)
            encoded = int(label) if is_integer else str(label) if isinstance(label, str) else repr(label)
            if str(encoded) in self._original:
                encoded = f"{encoded} (as {type(label).__name__}, label {len(self._encoded)})"
            self._encoded[label], self._original[str(encoded)] = encoded, label
        return encoded

    def look_up(self, label: Any) -> Any:
        """Encode a label that an option names. One that was not seen in the graph is left for the reader to match."""
        return self._encoded.get(label, label) if isinstance(label, Hashable) else label

    def restore(self, document: Document) -> Document:
        """Put the caller's own labels into a response, in place."""
        for name, value in document if self._original or self.elements else ():
            if name == "joined":
                setattr(document, name, [tuple(map(self._decode, link)) for link in value])
            elif name in ("start", "end"):
                setattr(document, name, self._decode(value))
            elif name == "covered_by" and value:
                elements = self.elements or self
                setattr(document, name, [(elements._decode(element), self._decode(owner)) for element, owner in value])
            elif name == "elements" and self.elements:
                setattr(document, name, list(map(self.elements._decode, value)))
            elif name in _LABEL_LISTS and isinstance(value, list):
                setattr(document, name, list(map(self._decode, value)))
            else:
                for part in value if isinstance(value, list) else [value]:
                    if isinstance(part, BaseModel):
                        self.restore(part)
        return document

    def _decode(self, label: Hashable) -> Hashable:
        return self._original.get(str(label), label)
