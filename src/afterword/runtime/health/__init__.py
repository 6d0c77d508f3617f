"""Whether Afterword works, and what it is doing: the library behind `doctor` and `status`."""
