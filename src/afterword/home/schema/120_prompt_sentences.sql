-- For each sentence of a long prompt, the last few prompts that held it. Both are digests. Sentences that
-- always come together, around requests that differ, are a program's preamble.
CREATE TABLE prompt_sentences (
    id INTEGER PRIMARY KEY,
    sentence TEXT NOT NULL,
    prompt TEXT NOT NULL,
    session TEXT NOT NULL,
    UNIQUE (sentence, prompt)
);
CREATE INDEX prompt_sentences_by_session ON prompt_sentences (session);
