"""What `greedyq bench` runs."""
