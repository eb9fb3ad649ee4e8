import pytest

from greedyq.service.runtime.api_keys import key_owners


@pytest.mark.parametrize(
    ("keys", "rotations"),
    [("new", "new:o:ld="), ("new, o:ld=", " new:o:ld= ,"), ("n:3", "n:3:second,second:o:ld="), ("a,b", "a:o:ld=,b:a")],
)
def test_every_later_key_has_the_first_keys_owner(keys, rotations):
    assert set(key_owners(keys, rotations).values()) == {key_owners("o:ld=", "")["o:ld="]}


def test_a_key_can_take_over_what_was_stored_without_keys():
    owners = key_owners("first,second", "first:")
    assert owners["first"] == "" != owners["second"]


@pytest.mark.parametrize("rotations", ["sesame:x,sesame:y", "sesame:x,x:sesame", "old:sesame", "sesame"])
def test_a_wrong_rotation_is_refused_without_showing_a_key(rotations):
    with pytest.raises(ValueError, match="--key-rotations") as refusal:
        key_owners("sesame", rotations)
    assert "sesame" not in str(refusal.value)
