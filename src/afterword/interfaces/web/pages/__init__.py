"""The routes of the web app, one module a section."""
