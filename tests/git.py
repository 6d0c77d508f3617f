"""Real git, as a person with no configuration runs it."""

import subprocess


def git(folder, *arguments, check=True):
    """What the command prints."""
    person = ["-c", "user.name=Test", "-c", "user.email=test@example.test", "-c", "pull.rebase=false"]
    command = ["git", *person, "-c", "init.defaultBranch=main", "-C", folder, *arguments]
    done = subprocess.run(command, capture_output=True, encoding="utf-8")
    assert not (check and done.returncode), done.stdout + done.stderr
    return done.stdout


def commit(folder):
    git(folder, "add", "-A")
    git(folder, "commit", "--allow-empty", "-m", "Work")


def push(folder):
    commit(folder)
    git(folder, "push", "-u", "origin", "HEAD")


def clone(remote, folder):
    """A clone of a bare repository, which is made if it is not there."""
    if not remote.exists():
        git(remote.parent, "init", "--bare", remote)
    git(remote.parent, "clone", remote, folder)
    return folder
