"""The Python interface: `greedyq.solve` and `greedyq.Client`."""
