"""Bringing other tools' chats and notes in, and moving a whole home between machines."""
