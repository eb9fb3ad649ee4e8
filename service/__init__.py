"""The HTTP API, the job queue, the workers and the command line."""
