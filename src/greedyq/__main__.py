"""`python -m greedyq`."""

from greedyq.service.cli import main

main()
