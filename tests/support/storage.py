"""Jobs in a store, without a server."""

import json

from greedyq.service.api import parsers
from greedyq.service.api.upload import Upload
from greedyq.service.runtime.settings import RequestLimits, ServerSettings
from greedyq.service.storage.admission import Admission
from greedyq.service.storage.quota import Quota


async def admit(store, *bodies, owner="", is_shared=False):
    """Stores and queues a job for each JSON request, and returns their states."""
    submissions = [parsers.submission(Upload(json.dumps(body).encode(), "", []), RequestLimits()) for body in bodies]
    admission = Admission(store, Quota(store.redis, is_shared), ServerSettings(""))
    _, jobs = await admission.admit(owner, submissions, None, as_batch=len(bodies) > 1)
    return jobs
