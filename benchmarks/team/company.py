"""A synthetic company: its members, its notes and their vectors, loaded in bulk."""

import zlib
from itertools import islice, product

import numpy as np
from pgvector import HalfVector

from afterword.models.encoder.embedding import Embedding
from afterword.team.protocol import Content
from afterword.team.server import accounts, audiences, keywords, vectors
from afterword.team.server.intake import key_of

MEMBERS = [f"member{number}" for number in range(200)]
SMALL_GROUP, SMALL_GROUP_NOTES = "legal", 100
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprtvz" for vowel in "aou"]
_WORDS = ["".join(parts) for parts in islice(product(_SYLLABLES, repeat=3), 50_000)]
_TOPICS, _COMMON = 300, 100


def groups_of(member):
    """Four departments of 50, twenty teams of 10, and the small group of the first three."""
    number = MEMBERS.index(member)
    return [f"department{number % 4}", f"team{number % 20}", *([SMALL_GROUP] if number < 3 else [])]


class BagEncoder:
    """Stands in for the encoder: the sum of a random vector for each word, the commonest counting less."""

    id, dimensions = "synthetic", 384

    def __init__(self):
        self._rows = {word: row for row, word in enumerate(_WORDS)}
        self._table = np.random.default_rng(0).standard_normal((len(_WORDS), self.dimensions), np.float32)
        self._table[:_COMMON] *= 0.2

    def embed(self, text, *, query=False):
        words = text.replace(".", " ").split()
        rows = [self._rows.get(word) or zlib.crc32(word.encode()) % len(_WORDS) for word in words]
        vector = self._table[rows].sum(axis=0)
        return Embedding(vector / np.linalg.norm(vector), rows)

    def encode(self, texts, *, query=False):
        return np.stack([self.embed(text).vector for text in texts])


class Writer:
    """Notes of 66 words: half from one of 300 topics, and half by Zipf's law over 50,000 words."""

    def __init__(self, seed):
        self.random = np.random.default_rng(seed)
        self._topics = np.random.default_rng(0).integers(_COMMON, len(_WORDS), (_TOPICS, 80))

    def note(self):
        topical = self.random.choice(self._topics[self.random.integers(_TOPICS)], 33)
        general = (len(_WORDS) ** self.random.random(33)).astype(int) - 1
        words = [_WORDS[row] for row in self.random.permutation([*topical, *general])]
        return Content(title=" ".join(words[:6]), body=" ".join(words[6:]) + ".")

    def query(self, content):
        """Ten of a note's words, and two of another's."""
        own, other = (note.body[:-1].split() for note in (content, self.note()))
        return " ".join([*self.random.choice(own, 10, replace=False), *other[:2]])

    def place(self):
        """An author and an audience: 30% everyone, 40% a department, 25% a team and 5% "me"."""
        author = MEMBERS[self.random.integers(len(MEMBERS))]
        choices = ["everyone", *groups_of(author)[:2], "me"]
        return author, choices[self.random.choice(4, p=[0.3, 0.4, 0.25, 0.05])]


def load(server, count):
    """Fill a new database with settled notes, as pushes and merges would, and return each member's token."""
    server.database.migrate()
    server.use_encoder(BagEncoder())
    writer, tokens = Writer(1), {}
    places = [(MEMBERS[0], SMALL_GROUP)] * SMALL_GROUP_NOTES
    places += [writer.place() for _ in range(count - len(places))]
    with server.database.write() as db:
        for member in MEMBERS:
            accounts.add_member(db, member, groups_of(member))
            tokens[member] = accounts.issue_token(db, member)[1]
        names = [audiences.stored_name(audience, author) for author, audience in places]
        ids = {name: audiences.ensure(db, name) for name in sorted(set(names))}
        positions = {name: iter(audiences.advance(db, ids[name], names.count(name))) for name in ids}
        rows = [
            (number, author, audience, ids[name], next(positions[name]), writer.note())
            for number, ((author, audience), name) in enumerate(zip(places, names, strict=True), 1)
        ]
        _copy_all(db, rows, server.encoder)
    vectors.build_indexes(server.database, BagEncoder.dimensions)
    with server.database.read() as db:
        db.execution_options(isolation_level="AUTOCOMMIT").exec_driver_sql("VACUUM ANALYZE")
    return tokens


def _copy_all(db, rows, encoder):
    cursor = db.connection.driver_connection.cursor()
    columns = "id, key, author, source, audience, position, pushed, content, state, project, needs_vectors"
    with cursor.copy(f"COPY notes ({columns}) FROM STDIN") as copy:
        for number, author, name, audience, at, content in rows:
            key, text = key_of(author, str(number), name), content.model_dump_json()
            copy.write_row((number, key, author, number, audience, at, at, text, "settled", "", False))
    cursor.execute("SELECT setval('notes_id_seq', %s)", (len(rows),))
    # Building the keyword index once is far quicker than growing it.
    (index,) = cursor.execute("SELECT pg_get_indexdef('note_terms_search'::regclass)").fetchone()
    cursor.execute("DROP INDEX note_terms_search")
    with cursor.copy("COPY note_terms FROM STDIN (FORMAT BINARY)") as copy:
        copy.set_types(["int8", "int8[]"])
        for number, _, _, audience, _, content in rows:
            copy.write_row((number, keywords.codes_of(audience, content)))
    cursor.execute(index)
    with cursor.copy("COPY note_vectors FROM STDIN (FORMAT BINARY)") as copy:
        copy.set_types(["int8", "int8", "bytea"])
        for number, _, _, audience, _, content in rows:
            vector = encoder.embed(f"{content.title} {content.body}").vector
            copy.write_row((number, audience, HalfVector(vector).to_binary()))
