"""The offline pass that checks notes against transcripts, merges them and writes pages."""
