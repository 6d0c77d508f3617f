"""What differs between Claude Code, Codex and Gemini CLI: payloads, settings and transcripts."""
