"""Encodes any hashable label as an integer or a string for JSON, and restores it in responses."""

from collections.abc import Hashable
from numbers import Integral
from typing import Annotated, Any, TypeVar, get_args, get_origin

from pydantic import BaseModel

from greedyq.problems.errors import InputError, quoted

Document = TypeVar("Document", bound=BaseModel)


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

    @property
    def are_integers(self) -> bool:
        """Whether every label so far is sent as an integer."""
        return {*map(type, self._encoded.values())} <= {int}

    def has(self, label: Any) -> bool:
        return isinstance(label, Hashable) and label in self._encoded

    def restore(self, document: Document) -> Document:
        """Put the caller's own labels into a response, in place."""
        if self._original or self.elements:
            fields = type(document).model_fields
            for name, value in document:
                setattr(document, name, self._restored(value, fields[name].rebuild_annotation()))
        return document

    def _restored(self, value: Any, annotation: Any) -> Any:
        """The annotation says where the value has labels: a `Node` or an `Element` is marked with its name."""
        origin = get_origin(annotation)
        arguments = get_args(annotation)
        if isinstance(value, BaseModel):
            return self.restore(value)
        if value is None or origin is None:
            return value
        if origin is Annotated and arguments[-1] in ("node", "element"):
            return self._decode(value) if arguments[-1] == "node" else (self.elements or self)._decode(value)
        if origin is tuple:
            return tuple(map(self._restored, value, arguments))
        if origin is list and get_args(arguments[0])[-1:] == ("node",):  # the long lists, so without recursion
            return self._decode(value)
        if origin is list:
            return [self._restored(item, arguments[0]) for item in value]
        return value if origin is dict else self._restored(value, arguments[0])  # optional, or annotated otherwise

    def _decode(self, label: Any) -> Any:
        if isinstance(label, list):
            return list(map(self._decode, label))
        return self._original.get(str(label), label)
