"""A job from its input to its report, with no Redis and no HTTP."""
