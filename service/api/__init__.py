"""The HTTP API: the FastAPI application, its routes, request bodies and metrics."""
