import pytest

import greedyq


@pytest.fixture
def client(api):
    with greedyq.Client(str(api.base_url)) as client:
        yield client
