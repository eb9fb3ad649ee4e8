"""Each kind of answer, between its array and its listing."""

from types import SimpleNamespace

import numpy as np
import pytest

from greedyq.problems.answers import Groups, Names, Routes, Subset, Tour, labels_in
from greedyq.problems.errors import InfeasibleError, InputError
from greedyq.problems.kernels.arrays import indices

INSTANCE = SimpleNamespace(size=5, closed=True, symmetric=True)
NAMES = Names(np.array(list("abcde"), object), np.zeros(0))


def read(kind, listing):
    return kind.read(INSTANCE, listing, lambda labels: indices(["abcde".index(label) for label in labels]))


def words(text):
    """The listing "ab c" is [["a", "b"], ["c"]], and "ab" is ["a", "b"]."""
    return [list(word) for word in text.split(" ")] if " " in text else list(text)


@pytest.mark.parametrize(
    ("kind", "given", "shown", "same", "different"),
    [
        (Subset(), "ca", "ca", "ac", "acd"),
        (Tour(), "cabde", "cabde", "acedb", "acbde"),
        (Groups(), "e  db ca", "ac bd e", "bd e ac", "ab cd e"),
        (Routes(), "ca  edb", "ca edb", "edb ca", "ac edb"),
    ],
)
def test_a_listing_is_read_presented_and_compared(kind, given, shown, same, different):
    assert kind.present(read(kind, words(given)), NAMES) == words(shown)
    one, equal, other = (kind.canonical(INSTANCE, read(kind, words(text))) for text in (given, same, different))
    assert one.tobytes() == equal.tobytes() != other.tobytes()
    columns = kind.columns(words(shown))
    assert columns["node"] == list(labels_in(words(shown)))
    assert {len(cells) for cells in columns.values()} == {len(columns["node"])}


def test_a_route_keeps_its_vehicle_in_the_array():
    assert read(Routes(), words("ca  e")).tolist() == [-1, 2, 0, -2, -3, 4]
    assert Routes().columns(words("ca e")) == {"route": [1, 1, 2], "stop": [1, 2, 1], "node": ["c", "a", "e"]}
    assert Routes().present(read(Routes(), []), NAMES) == []


@pytest.mark.parametrize(
    ("kind", "listing", "cause"),
    [
        (Subset(), "a b", "not of lists"),
        (Groups(), "abcde", "a list of groups"),
        (Groups(), "abc d", "is in no group"),
        (Groups(), "abc dea", "repeats"),
        (Routes(), "ab", "a list of routes"),
    ],
)
def test_a_listing_of_another_form_is_refused(kind, listing, cause):
    with pytest.raises((InputError, InfeasibleError), match=cause):
        read(kind, words(listing))
