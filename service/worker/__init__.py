"""Claims jobs from the queues, and supervises the child processes that run them."""
