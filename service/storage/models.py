"""Uploaded models. Each owner has two hashes by model name: one of cards, and one of checkpoint files."""

from typing import Literal

from greedyq.service.jobs.records import StoredModel
from greedyq.service.schemas.responses import ModelCard
from greedyq.service.storage import keys
from greedyq.service.storage.store import Store

MAX_MODELS = 100  # for each owner

# Stores a model. Returns 'stored', 'taken' if the name is in use, or 'full' if the owner has MAX_MODELS already.
# KEYS: 1 the owner's cards, 2 the owner's checkpoint files.
# ARGV: 1 the model's name, 2 its `StoredModel`, 3 its checkpoint file.
# HGETALL returns a field and a value for each model, so each item counts as half a model.
_PUSH = f"""
if redis.call('HEXISTS', KEYS[1], ARGV[1]) == 1 then return 'taken' end
local count = 0
for _ in pairs(redis.call('HGETALL', KEYS[1])) do count = count + 0.5 end
if count >= {MAX_MODELS} then return 'full' end
redis.call('HSET', KEYS[1], ARGV[1], ARGV[2])
redis.call('HSET', KEYS[2], ARGV[1], ARGV[3])
return 'stored'
"""


class ModelStore:
    def __init__(self, store: Store) -> None:
        self._redis = store.redis

    async def cards(self, owner: str) -> list[ModelCard]:
        """Return the cards of the owner's models, sorted by name."""
        async with self._redis() as redis:
            stored = await redis.hgetall(keys.cards(owner))
        return [StoredModel.model_validate_json(stored[name]).card for name in sorted(stored)]

    async def file(self, owner: str, name: str) -> bytes | None:
        async with self._redis() as redis:
            return await redis.hget(keys.checkpoints(owner), name.encode(errors="replace"))

    async def push(self, owner: str, card: ModelCard, data: bytes) -> Literal["stored", "unchanged", "taken", "full"]:
        """Store a model under its card's name. A name in use gives `unchanged` for the same file, or else `taken`."""
        record = StoredModel(card=card).model_dump_json()
        async with self._redis() as redis:
            answer = await redis.eval(_PUSH, 2, keys.cards(owner), keys.checkpoints(owner), card.name, record, data)
        if answer == b"taken" and await self.file(owner, card.name) == data:
            return "unchanged"
        return answer.decode()

    async def delete(self, owner: str, name: str) -> bool:
        """Delete a model, and return whether it existed."""
        async with self._redis() as redis:
            writes = redis.pipeline()
            writes.hdel(keys.cards(owner), name)
            writes.hdel(keys.checkpoints(owner), name)
            return bool((await writes.execute())[0])
