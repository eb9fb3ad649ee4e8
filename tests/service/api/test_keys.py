"""Rotated keys and shared models, on a Redis dump that a release wrote under another key."""

import shutil

import pytest

import greedyq
from released.inputs import API_KEY, EVERY_FIELD, REQUESTS
from support.api import PATH, assert_problem
from support.models import write_bad_model
from support.release import RELEASES, assert_reads_as_it_did, recorded
from support.servers import RedisServer, Server

pytestmark = pytest.mark.xdist_group("keys")

RELEASE = RELEASES[-1]
NEW, OTHER = {"x-api-key": "new"}, {"x-api-key": "other"}


@pytest.fixture(scope="module")
def rotated(real_redis, tmp_path_factory):
    folder = tmp_path_factory.mktemp("rotated")
    shutil.copy(RELEASE / "dump.rdb", folder)
    keys = {"GREEDYQ_API_KEYS": "new,other", "GREEDYQ_KEY_ROTATIONS": f"new:{API_KEY}"}
    with (
        RedisServer(folder, append_only=False) as redis,
        Server(folder, "--redis-url", redis.url, "--workers", 0, env=keys) as server,
    ):
        yield server.alive()


def test_a_new_key_has_all_that_the_old_one_stored_and_the_old_one_is_refused(rotated):
    for path, released in recorded(RELEASE, "responses").items():
        assert_reads_as_it_did(rotated.get(path, headers=NEW), released)
        assert rotated.get(path, headers={"x-api-key": API_KEY}).status_code == 401
    assert rotated.get("/v1/jobs", headers=OTHER).json()["jobs"] == []
    again = rotated.post("/v1/jobs", json=REQUESTS["cover"] | EVERY_FIELD, headers=NEW | {"idempotency-key": "cover"})
    assert again.headers["location"] == next(iter(recorded(RELEASE, "responses")))


def test_every_key_can_use_a_shared_model_and_only_its_owner_can_delete_it(rotated, tmp_path):
    def named_team(client):
        return [(card.command, card.shared) for card in client.models() if card.name == "team"]

    ours, theirs = (write_bad_model(tmp_path / name, command=name) for name in ("ours", "theirs"))
    request = PATH | {"model": "team"}
    with greedyq.Client(str(rotated.base_url), "new") as owner, greedyq.Client(str(rotated.base_url), "other") as other:
        assert not owner.push_model(ours, "team").shared
        assert named_team(other) == []
        assert_problem(rotated.post("/v1/evaluate", json=request, headers=OTHER), 422, "no model 'team'")

        assert owner.push_model(ours, "team", shared=True).shared
        assert named_team(other) == named_team(owner) == [("ours", True)]
        other.submit(PATH["graph"], "vertex_cover", model="team").delete()
        assert_problem(rotated.delete("/v1/models/team", headers=OTHER), 404, "no such uploaded model")
        with pytest.raises(greedyq.ServiceError, match="another API key shares"):
            other.push_model(theirs, "team", shared=True)
        assert named_team(other) == [("ours", True)]

        other.push_model(theirs, "team")
        assert named_team(other) == [("theirs", False)]
        other.delete_model("team")
        assert named_team(other) == [("ours", True)]

        owner.delete_model("team")
        assert named_team(other) == []
        assert other.push_model(theirs, "team", shared=True).shared
        other.delete_model("team")
