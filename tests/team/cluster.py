"""A private PostgreSQL cluster on a Unix socket, from the programs that `.ci/postgres` installs."""

import os
import pwd
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import psycopg

PREFIX = (Path(__file__).parents[2] / os.environ.get("AFTERWORD_TOOLS", ".tools") / "postgres").resolve()


class Cluster:
    def __init__(self, folder):
        self._folder = folder

    def url(self, name):
        return f"postgresql://postgres@/{name}?host={self._folder}"

    def execute(self, statement):
        with psycopg.connect(self.url("postgres"), autocommit=True) as db:
            db.execute(statement)


@contextmanager
def running(**settings):
    """Start a cluster with these settings, and remove it afterwards."""
    if not (PREFIX / "bin" / "postgres").exists():
        raise RuntimeError(f"PostgreSQL is not in {PREFIX}; run .ci/postgres.")
    # Under /tmp, since a socket's path must be short and another user must be able to reach it.
    with tempfile.TemporaryDirectory(prefix="afterword-pg-", dir="/tmp") as name:
        folder = Path(name)
        owner = _owner(folder)
        programs = _reachable(folder, owner) / "bin"
        how = {"cwd": folder, "stdout": subprocess.DEVNULL, **owner}
        options = ["--username=postgres", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync"]
        subprocess.run([programs / "initdb", *options, "data"], check=True, **how)
        settings = {"listen_addresses": "", "unix_socket_directories": folder, **settings}
        flags = [f"--{setting}={value}" for setting, value in settings.items()]
        with open(folder / "log", "w") as log:
            process = subprocess.Popen([programs / "postgres", "-D", "data", *flags], stderr=log, **how)
        try:
            yield _once_ready(Cluster(folder), process, folder / "log")
        finally:
            process.send_signal(signal.SIGQUIT)
            process.wait()


def _owner(folder):
    """PostgreSQL refuses to run as root."""
    if os.geteuid():
        return {}
    nobody = pwd.getpwnam("nobody")
    os.chown(folder, nobody.pw_uid, nobody.pw_gid)
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


def _reachable(folder, owner):
    """The programs, copied if they are in a folder that only root may enter."""
    if not owner or all(parent.stat().st_mode & 0o001 for parent in (PREFIX, *PREFIX.parents)):
        return PREFIX
    return shutil.copytree(PREFIX, folder / "programs", symlinks=True)


def _once_ready(cluster, process, log):
    while process.poll() is None:
        try:
            cluster.execute("SELECT 1")
        except psycopg.OperationalError:
            time.sleep(0.05)
        else:
            return cluster
    raise RuntimeError(f"PostgreSQL did not start: {log.read_text()}")
