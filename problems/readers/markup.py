"""Parses XML safely and within the limits."""

import io
import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element, ParseError, iterparse

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse as guarded_iterparse

from greedyq.problems.errors import InputError
from greedyq.problems.limits import Limits


def elements(data: bytes, limits: Limits) -> Iterator[tuple[str, Element]]:
    """Yield each element as it ends, and its tag. Tags lose their namespaces. The last element is the root."""
    text = re.sub(r"\A\s*<\?xml[^>]*>", "", data.decode())  # the data is UTF-8 by now, whatever it declares
    limits.check_parts(text.count("<") - text.count("</"), 0, len(text))
    depth = 0
    try:
        # Entities can be declared only before the root. After that, the standard parser is safe and much faster.
        next(guarded_iterparse(io.StringIO(text), ("start",)))
        for event, element in iterparse(io.StringIO(text), ("start", "end")):
            if event == "start":
                limits.check_nesting(depth := depth + 1)
            else:
                depth, element.tag = depth - 1, element.tag.rpartition("}")[2]
                yield element.tag, element
    except DefusedXmlException as error:
        raise InputError("the XML declares entities, which are never expanded") from error
    except ParseError as error:
        raise InputError(f"the XML is truncated or malformed: {error}") from error
