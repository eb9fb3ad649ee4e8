"""Child processes, both forked and started afresh."""

import asyncio
import os
import signal
import time

import psutil
import pytest

from greedyq.service.runtime import child as child_module
from greedyq.service.runtime import forkserver
from greedyq.service.runtime.child import Child, ChildDiedError
from support.servers import gone

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("can_fork", sorted({False, forkserver.CAN_FORK}))
def test_a_child_is_replaced_after_an_exit_or_a_cancel_and_a_forked_one_ends_when_idle(monkeypatch, can_fork):
    monkeypatch.setattr(forkserver, "CAN_FORK", can_fork)
    monkeypatch.setattr(child_module, "_IDLE_SECONDS", 0.1)

    async def run():
        child = Child(os.getpid)
        with pytest.raises(ChildDiedError, match="code 7"):
            await child.call(os._exit, 7)
        sleeping = psutil.Process(await child.start())
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(child.call(time.sleep, 100), 0.2)
        assert gone([sleeping])
        idle = await child.start()
        await asyncio.sleep(0.3)
        assert (await child.call(os.getpid) != idle) == can_fork
        child.stop()

    asyncio.run(run())


@pytest.mark.skipif(not forkserver.CAN_FORK, reason="needs the fork server")
def test_a_killed_fork_server_takes_its_children_with_it_and_is_started_again():
    async def run():
        child = Child(os.getppid)
        server = await child.start()
        asyncio.get_running_loop().call_later(0.1, os.kill, server, signal.SIGKILL)
        with pytest.raises(ChildDiedError):
            await child.call(time.sleep, 100)
        assert await child.start() != server
        child.stop()

    asyncio.run(run())
