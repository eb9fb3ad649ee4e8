"""Jobs in a store, without a server."""

import json

from greedyq.service.api import parsers
from greedyq.service.api.upload import Upload
from greedyq.service.runtime.settings import RequestLimits, ServerSettings
from greedyq.service.storage.admission import Admission


async def admit(store, *bodies, owner=""):
    """Stores and queues a job for each JSON request, and returns their states."""
    submissions = [parsers.submission(Upload(json.dumps(body).encode(), "", []), RequestLimits()) for body in bodies]
    _, jobs = await Admission(store, ServerSettings("")).admit(owner, submissions, None, as_batch=len(bodies) > 1)
    return jobs
