"""The API's requests and responses."""

from greedyq._compat import forward_old_names

forward_old_names(__name__)  # Keeps released names importable.
