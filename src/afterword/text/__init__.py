"""Reading plain text: sentences, cues, links, terms and secrets."""
