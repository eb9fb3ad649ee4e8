"""Who will use which item next, and when."""
