"""The sections of config.toml. A setting may list its values in `metadata={"choices": ...}`."""
