"""One training loop for every family: Lightning, composed by Hydra."""
