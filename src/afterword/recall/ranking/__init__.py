"""Ranking notes for a prompt, deciding which to inject, and wording them for an agent."""
