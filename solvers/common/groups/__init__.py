"""What the searches that divide a graph into groups share."""
