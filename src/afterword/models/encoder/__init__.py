"""Local models that turn text into vectors, on ONNX Runtime and without torch."""

import os

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # read once, when ONNX Runtime loads
