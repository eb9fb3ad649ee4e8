"""The parts of training that need a solver: the teacher, and fine-tuning."""
