"""Score whole models and pipelines on labelled sets."""
