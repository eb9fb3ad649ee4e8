"""Uploaded models. Each owner has two hashes by model name: one of cards, and one of checkpoint files.

A shared model stays in its owner's hashes, and one more hash says who that is. An owner's own model hides a shared one
of the same name.
"""

from typing import Literal

from greedyq.service.jobs.records import StoredModel
from greedyq.service.schemas.responses import ModelCard
from greedyq.service.storage import keys
from greedyq.service.storage.quota import CHARGING, Quota, raise_if_refused
from greedyq.service.storage.store import Store

MAX_MODELS = 100  # for each owner

# Stores a model. Returns 'stored', 'taken' if the name is in use, 'full' if the owner has MAX_MODELS, or a `refusal`.
# KEYS: 1 the owner's cards, 2 the owner's checkpoint files.
# ARGV: 1 the model's name, 2 its `StoredModel`, 3 its checkpoint file, 4 the owner, 5 and 6 a `Room`.
# HGETALL returns a field and a value for each model, so each item counts as half a model.
_PUSH = f"""{CHARGING}
if redis.call('HEXISTS', KEYS[1], ARGV[1]) == 1 then return 'taken' end
local count = 0
for _ in pairs(redis.call('HGETALL', KEYS[1])) do count = count + 0.5 end
if count >= {MAX_MODELS} then return 'full' end
local size = #ARGV[2] + #ARGV[3]
local refused = refusal(ARGV[4], size, ARGV[5], ARGV[6])
if refused then return refused end
redis.call('HSET', KEYS[1], ARGV[1], ARGV[2])
redis.call('HSET', KEYS[2], ARGV[1], ARGV[3])
charge(ARGV[4], ARGV[4] .. '/' .. ARGV[1], size, 0)
return 'stored'
"""
# These two scripts take the same arguments.
# KEYS: 1 the owner's cards, 2 the owner's checkpoint files, 3 the shared models. ARGV: 1 the model's name, 2 the owner.
# Shares a model, unless it was just deleted. Returns 0 if another owner shares a model of that name, and otherwise 1.
_SHARE = """
local sharer = redis.call('HGET', KEYS[3], ARGV[1])
if sharer and sharer ~= ARGV[2] then return 0 end
if redis.call('HEXISTS', KEYS[1], ARGV[1]) == 1 then redis.call('HSET', KEYS[3], ARGV[1], ARGV[2]) end
return 1
"""
# Deletes a model. Returns 1 if it existed, and otherwise 0.
_DELETE = f"""{CHARGING}
if redis.call('HGET', KEYS[3], ARGV[1]) == ARGV[2] then redis.call('HDEL', KEYS[3], ARGV[1]) end
redis.call('HDEL', KEYS[2], ARGV[1])
charge(ARGV[2], ARGV[2] .. '/' .. ARGV[1], 0, 0)
return redis.call('HDEL', KEYS[1], ARGV[1])
"""


class ModelStore:
    def __init__(self, store: Store, quota: Quota) -> None:
        self._redis = store.redis
        self._quota = quota

    async def cards(self, owner: str) -> list[ModelCard]:
        """Return the cards of the owner's models, and then of those that others share. Each part is sorted by name."""
        async with self._redis() as redis:
            own, sharers = await redis.hgetall(keys.cards(owner)), await redis.hgetall(keys.SHARED_MODELS)
            found = [(own[name], sharers.get(name) == owner.encode()) for name in sorted(own)]
            for name in sorted(sharers.keys() - own.keys()):
                found.append((await redis.hget(keys.cards(sharers[name].decode()), name), True))
        return [
            StoredModel.model_validate_json(stored).card.model_copy(update={"shared": shared})
            for stored, shared in found
            if stored is not None
        ]

    async def file(self, owner: str, name: str) -> bytes | None:
        """Return the file of the owner's model of that name, or else of the shared one."""
        field = name.encode(errors="replace")
        async with self._redis() as redis:
            data = await redis.hget(keys.checkpoints(owner), field)
            if data is None and (sharer := await redis.hget(keys.SHARED_MODELS, field)) is not None:
                return await redis.hget(keys.checkpoints(sharer.decode()), field)
        return data

    async def push(self, owner: str, card: ModelCard, data: bytes) -> Literal["stored", "unchanged", "taken", "full"]:
        """Store a model under its card's name. A name in use gives `unchanged` for the same file, or else `taken`."""
        record = StoredModel(card=card).model_dump_json(exclude={"card": {"shared"}})
        hashes = keys.cards(owner), keys.checkpoints(owner)
        room = await self._quota.room(len(data))
        async with self._redis() as redis:
            answer = await redis.eval(_PUSH, len(hashes), *hashes, card.name, record, data, owner, *room)
        raise_if_refused(answer.decode())
        if answer == b"stored":
            self._quota.count_written(len(data))
        if answer == b"taken" and await self.file(owner, card.name) == data:
            return "unchanged"
        return answer.decode()

    async def sharer(self, name: str) -> str | None:
        """Return the owner who shares a model of that name, if any."""
        async with self._redis() as redis:
            owner = await redis.hget(keys.SHARED_MODELS, name)
        return None if owner is None else owner.decode()

    async def share(self, owner: str, name: str) -> bool:
        """Let every owner use a stored model. Returns False if another owner shares one of that name."""
        return await self._run(_SHARE, owner, name)

    async def delete(self, owner: str, name: str) -> bool:
        """Delete a model, and return whether it existed."""
        return await self._run(_DELETE, owner, name)

    async def _run(self, script: str, owner: str, name: str) -> bool:
        hashes = keys.cards(owner), keys.checkpoints(owner), keys.SHARED_MODELS
        async with self._redis() as redis:
            return bool(await redis.eval(script, len(hashes), *hashes, name, owner))
