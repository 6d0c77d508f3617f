"""The local encoder, and the models that write."""
