"""From files and JSON to a `Source`. `detect.read_file` and `json_graph.read_graph` are the ways in."""
