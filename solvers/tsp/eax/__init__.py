"""The genetic algorithm with edge assembly crossover, or EAX (Nagata and Kobayashi, 2013)."""
