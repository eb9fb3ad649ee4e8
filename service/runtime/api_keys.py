"""API keys, and the owner under which each key's jobs and models are stored."""

import hashlib


def key_owners(api_keys: str, rotations: str) -> dict[str, str]:
    """Map each key of `--api-keys` to its owner. Raises ValueError, with a message that quotes no key.

    An owner is the digest of a key. A key that replaced another, by `--key-rotations NEW:OLD`, takes that one's owner.
    """
    keys, pairs = ([item.strip() for item in text.split(",") if item.strip()] for text in (api_keys, rotations))
    if api_keys and not (keys and all(key.isascii() and key.isprintable() for key in keys)):
        raise ValueError("--api-keys needs one or more keys of printable ASCII, separated by commas")
    owners, unused = {}, set(pairs)
    for key in keys:
        history = [key]
        # A key may contain a colon, so a pair is found by its start instead of being split.
        while found := {pair for pair in pairs if pair.startswith(f"{history[-1]}:")}:
            unused -= found
            old = found.pop().removeprefix(f"{history[-1]}:").strip()
            if found or old in history:
                raise ValueError("--key-rotations: a key can replace only one other key, and never itself")
            history.append(old)
        # The owner on a server without keys is empty. These digests are stored, so they must not change.
        owners[key] = hashlib.sha256(history[-1].encode()).hexdigest()[:32] if history[-1] else ""
    if unused:
        raise ValueError(
            f"--key-rotations: item {min(map(pairs.index, unused)) + 1} is not NEW:OLD, where NEW is in --api-keys or "
            "is the OLD of another item"
        )
    return owners
