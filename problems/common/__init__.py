"""Code that several problems share."""
