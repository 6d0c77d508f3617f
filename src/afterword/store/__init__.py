"""Everything that one home keeps."""
