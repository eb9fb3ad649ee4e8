"""Any hashable label, carried as one that JSON has."""

from collections.abc import Hashable
from numbers import Integral
from typing import Any, TypeVar

from pydantic import BaseModel

from greedyq.problems.errors import InputError, quoted

Document = TypeVar("Document", bound=BaseModel)

_LABEL_LISTS = "solution", "walk", "nodes", "chosen", "added", "opposite"


class LabelMap:
    """Integers and strings go as they are. Any other goes as its repr, so that a message can still name it."""

    def __init__(self) -> None:
        self._sent: dict[Hashable, int | str] = {}
        self._original: dict[str, Hashable] = {}  # by text, as the API may give 7 back for "7"
        self.elements: LabelMap | None = None  # apart, as a set and an element may share a name

    def sent(self, label: Any) -> int | str:
        try:
            known = self._sent.get(label)
        except TypeError:
            raise InputError(f"the label {quoted(label)} is not hashable: a tuple would do") from None
        if known is None:
            whole = isinstance(label, Integral) and not isinstance(label, bool)
            known = int(label) if whole else str(label) if isinstance(label, str) else repr(label)
            if str(known) in self._original:
                known = f"{known} (as {type(label).__name__}, label {len(self._sent)})"
            self._sent[label], self._original[str(known)] = known, label
        return known

    def mentioned(self, label: Any) -> Any:
        """For an option that names a node. One that the graph did not send is left for the reader to match."""
        return self._sent.get(label, label) if isinstance(label, Hashable) else label

    def restore(self, document: Document) -> Document:
        """Put the caller's own labels into a response, in place."""
        for name, value in document if self._original else ():
            if name == "joined":
                setattr(document, name, [tuple(map(self._given, link)) for link in value])
            elif name == "elements" and self.elements:
                setattr(document, name, list(map(self.elements._given, value)))
            elif name in _LABEL_LISTS and isinstance(value, list):
                setattr(document, name, list(map(self._given, value)))
            else:
                for part in value if isinstance(value, list) else [value]:
                    if isinstance(part, BaseModel):
                        self.restore(part)
        return document

    def _given(self, label: Hashable) -> Hashable:
        return self._original.get(str(label), label)
