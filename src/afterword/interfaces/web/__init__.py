"""The local web app, and the map as one file."""
