"""Agent Skills: kept in the vault, shown to a person, then installed where each host looks."""
