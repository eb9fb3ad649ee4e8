"""Plans a comparison's steps, runs them, and checks and ranks the answers."""
