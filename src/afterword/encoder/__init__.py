"""Local models that turn text into vectors, on ONNX Runtime and without torch."""
