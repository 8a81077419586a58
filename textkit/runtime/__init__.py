"""Model folders: save, load, export, and run under ONNX Runtime or torch."""
