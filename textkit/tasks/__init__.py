"""How each family is trained: its options, batches, losses and validation."""
