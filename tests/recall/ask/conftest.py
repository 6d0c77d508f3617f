from tests.desk import desk, model

__all__ = ["desk", "model"]
