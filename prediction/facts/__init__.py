"""The next object or subject in a temporal knowledge graph, and when a fact will recur."""
