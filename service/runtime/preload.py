"""Importing this module in the fork server runs the warm-ups that `forkserver.start` was given."""

import gc
import json
import os
import pkgutil
import sys

from greedyq.problems import libraries
from greedyq.problems.schema import LazyModel
from greedyq.service.runtime import child, forkserver  # noqa: F401  (every forked process needs `child`)

if any("multiprocessing.forkserver" in argument for argument in sys.orig_argv):
    forkserver.become_child()
    gc.disable()  # nearly everything that is created here lasts, so collections would only take time
    libraries.import_all()
    for function, *arguments in json.loads(os.environ[forkserver.WARM_UPS_VARIABLE]):
        pkgutil.resolve_name(function)(*arguments)
    LazyModel.build_all()  # or each forked process would build them for its first job
    gc.freeze()  # a collection in a forked process would otherwise write to these objects, and so copy their pages
    gc.enable()
