"""Reads files and JSON into a `Source`. The entry points are `detect.read_file` and `json_graph.read_graph`.

Whatever has rows and columns becomes a `table.Table`, and `tables.interpret` alone decides what a table holds.

Many functions here take a `place` callback. It maps a value's index to its location in the input, such as "line 7" or
"graph.edges[3]", and is called only to word an error.
"""
