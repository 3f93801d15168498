"""What is known: the store, facts, concepts, trust and the scorer."""
