"""A home with one folder of notes, and short ways to fill and search it."""

from afterword.home.projects import Scope
from afterword.models.encoder.prepare import prepare_encoder
from afterword.recall.opening import open_recaller
from afterword.store.vault.folders import add_folder


class Shelf:
    def __init__(self, home, folder):
        folder.mkdir()
        add_folder(home, folder)
        self.home, self.folder = home, folder
        self.recaller = open_recaller(home, vectors=False)
        self.index = self.recaller.index

    def write(self, name, content, under=None):
        path = (under or self.folder) / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def add(self, name, content, under=None):
        path = self.write(name, content, under)
        self.index.refresh([path])
        return path

    def fill(self, notes):
        for name, content in notes.items():
            self.write(f"{name}.md", content)
        self.index.refresh()
        return self

    def embed(self):
        """Use the real encoder from here on."""
        prepare_encoder()
        self.recaller = open_recaller(self.home)
        self.index = self.recaller.index
        return self.index.embed_pending()

    def found(self, query, scope=None, **options):
        return [hit.note.path.stem for hit in self.recaller.search(query, scope or Scope(), **options)]

    def injected(self, prompt, scope=None, **options):
        return [hit.note.path.stem for hit in self.recaller.recall(prompt, scope or Scope(), **options).hits]
