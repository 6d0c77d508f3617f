"""One repository is one project, however it was cloned."""

import pytest

from afterword import Memory
from afterword.home.config import set_config
from afterword.home.projects import project_at, scope_at
from afterword.store.archive.consent import is_excluded

SHOP = "github.com/acme/shop"


@pytest.mark.parametrize(
    ("config", "remote", "name"),
    [
        ("Host github.com-work\n  HostName github.com\n", "git@github.com-work:acme/shop.git", SHOP),
        ("\ufeffhost a work\r\n\thostname=GitHub.com # mine\r\n", "ssh://git@work/acme/shop", SHOP),
        ("Host *.github.com !old.*\nHostName github.com", "git@me.github.com:acme/shop", SHOP),
        ("Include conf.d/*", "gh:acme/shop", SHOP),
        ("Host github.com\nHostName ssh.github.com\nPort 443", "git@github.com:acme/shop", SHOP),
        ("Host git.acme.io\nHostName 10.0.0.5", "git@git.acme.io:a/b", "git.acme.io/a/b"),
        ("Host work\nHostName github.com", "https://work/acme/shop", "work/acme/shop"),
        ("Host work\nUser a\nMatch exec true\nHostName github.com", "work:a/b", "work/a/b"),
    ],
)
def test_an_ssh_alias_stands_for_its_host(isolated, make_repository, config, remote, name):
    (isolated / ".ssh/conf.d").mkdir(parents=True)
    (isolated / ".ssh/conf.d/a").write_text("Include config\nHost gh\nHostName github.com")
    (isolated / ".ssh/config").write_text(config)
    assert project_at(make_repository(remote=remote)).name == name


def test_notes_saved_under_an_alias_follow_to_every_clone(isolated, home, make_repository):
    set_config(home.config_file, "encoder.model", "none")
    first, second = make_repository("a", "work:acme/shop"), make_repository("b")
    old = scope_at(home, first).project
    Memory(cwd=first).remember("Refunds need a second approver.")
    (isolated / ".ssh").mkdir()
    (isolated / ".ssh/config").write_text("Host work\nHostName github.com")
    assert old != SHOP and all(scope_at(home, clone).admits(old) for clone in (first, second))
    assert not scope_at(home, make_repository("c", "work:acme/other")).admits(old)


@pytest.mark.parametrize("target", ["../../../.git", "git"])
def test_a_jujutsu_workspace_belongs_to_its_repository(make_repository, tmp_path, target):
    main = make_repository()
    (store := main / ".jj/repo/store").mkdir(parents=True)
    (store / "git_target").write_text(target)
    if target == "git":
        (main / ".git").rename(store / "git")
    (tmp_path / "coupons/.jj").mkdir(parents=True)
    (tmp_path / "coupons/.jj/repo").write_text("../../shop/.jj/repo")
    assert {(p.name, p.root) for p in map(project_at, (main, tmp_path / "coupons/src"))} == {(SHOP, main)}


def test_exclusions_ignore_case_where_the_disk_does(home, tmp_path):
    set_config(home.config_file, "capture.exclude", ["*/clients/acme*"])
    (folder := tmp_path / "Clients/ACME-portal").mkdir(parents=True)
    assert is_excluded(home, str(folder)) == (tmp_path / "CLIENTS").exists()
    if not (tmp_path / "CLIENTS").exists():
        (tmp_path / "cLIENTS").symlink_to("Clients")  # as such a disk answers
    assert is_excluded(home, str(folder))
