"""The promises to users of earlier releases. These tests and their fixtures stay for good."""
