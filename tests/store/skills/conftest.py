import pytest


@pytest.fixture
def make_folder(tmp_path):
    def make(name="release", header="", body="Tag, then publish.\n", files=None):
        folder = tmp_path / "source" / name
        text = f"---\nname: {name}\ndescription: Cut a release\n{header}---\n{body}"
        for path, data in {"SKILL.md": text, **(files or {})}.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(data.encode() if isinstance(data, str) else data)
        return folder

    return make
