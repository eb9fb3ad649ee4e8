"""Every Redis key, command and script, and the queues. No other folder imports redis."""
