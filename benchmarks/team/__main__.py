"""Compare a team server at two sizes. Measurements alternate between them, so both meet the same noise."""

import argparse
import statistics
import tempfile
import time
from collections import defaultdict
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import sqlalchemy as sa

from afterword.home import Home
from afterword.home.config import set_config
from afterword.team.protocol import Content
from afterword.team.server import audiences, vectors
from afterword.team.server.context import Server
from afterword.team.server.tables import notes
from benchmarks.team import company
from benchmarks.team.company import MEMBERS, SMALL_GROUP_NOTES, Writer
from benchmarks.team.failover import fail_over, replica
from tests.team import cluster
from tests.team.harness import Laptop, Team

_QUERIES, _MERGES, _NOTES_A_MERGE = 300, 10, 40


def _timed(action, *arguments):
    started = time.perf_counter()
    result = action(*arguments)
    return time.perf_counter() - started, result


def _new_team(postgres, folder, size):
    postgres.execute(f"CREATE DATABASE team{size}")
    home = Home(folder / str(size))
    set_config(home.config_file, "server.database_url", postgres.url(f"team{size}"))
    set_config(home.config_file, "encoder.model", "none")  # for the replicas
    team = Team(Server.of(home))
    seconds, team.tokens = _timed(company.load, team.server, size)
    print(f"Loaded {size:,} notes in {seconds:.0f} s", flush=True)
    return team


def _stored(team, number):
    with team.server.database.read() as db:
        row = db.execute(sa.select(notes).where(notes.c.id == int(number))).one()
        audience = audiences.get(db, row.audience).name
    return row, "me" if audience.startswith("@") else audience, Content.model_validate_json(row.content)


def _search(teams):
    writer, seconds, firsts = Writer(2), defaultdict(list), defaultdict(int)
    for _ in range(_QUERIES):
        for size, team in teams.items():
            row, _, content = _stored(team, writer.random.integers(1, size + 1))
            taken, found = _timed(team.search, row.author, writer.query(content))
            seconds[size].append(taken)
            firsts[size] += found[0].key == row.key
    return {
        "search, median ms": {size: 1000 * statistics.median(s) for size, s in seconds.items()},
        "search, p95 ms": {size: 1000 * statistics.quantiles(s, n=20)[-1] for size, s in seconds.items()},
        "right note first, %": {size: 100 * count / _QUERIES for size, count in firsts.items()},
    }


def _small_group(teams):
    """Its member searches for each of its notes, among all the large audiences that they also read."""
    firsts, overlaps = defaultdict(int), defaultdict(list)
    for size, team in teams.items():
        writer, readable = Writer(3), team.do(audiences.readable, team.caller(MEMBERS[1]))
        scanned = [replace(audience, indexed=False) for audience in readable]
        for number in range(1, SMALL_GROUP_NOTES + 1):
            row, _, content = _stored(team, number)
            query = writer.query(content)
            firsts[size] += team.search(MEMBERS[1], query)[0].key == row.key
            if number % 4 == 0:
                vector = team.server.encoder.embed(query).vector
                found, exact = (team.do(_nearest, vector, among) for among in (readable, scanned))
                overlaps[size].append(10 * len(found.keys() & exact.keys()))
    return {
        "small group: right note first, %": {size: 100 * n / SMALL_GROUP_NOTES for size, n in firsts.items()},
        "small group: exact ten nearest found, %": {size: statistics.mean(o) for size, o in overlaps.items()},
    }


def _nearest(db, vector, among):
    if not any(audience.indexed for audience in among):
        db.exec_driver_sql("SET LOCAL enable_indexscan = off")
    return vectors.nearest(db, vector, among, None, 10)


def _merge(teams):
    """A quarter of the pushed notes repeat a stored one. Storing their vectors is part of the time."""
    writer, seconds, confirmed = Writer(4), defaultdict(list), defaultdict(int)
    for night in range(_MERGES):
        for size, team in teams.items():
            for number in range(_NOTES_A_MERGE):
                (author, audience), content = writer.place(), writer.note()
                if number % 4 == 0:
                    row, audience, content = _stored(team, writer.random.integers(1, size + 1))
                    author = row.author
                team.push(author, f"night{night}-{number}", content.body, audience, content.title)
            taken, report = _timed(team.merge)
            seconds[size].append(taken / report.moves.total())
            confirmed[size] += report.moves["confirm"]
    return {
        "merge, ms a note": {size: 1000 * statistics.median(s) for size, s in seconds.items()},
        "repeats found, %": {size: 400 * n / (_MERGES * _NOTES_A_MERGE) for size, n in confirmed.items()},
    }


def _join(team, folder):
    with replica(team.server) as (_, port):
        laptop = Laptop(folder / "laptop", f"http://127.0.0.1:{port}", team.tokens[MEMBERS[5]])
        for name in ("First", "Idle"):
            seconds, done = _timed(laptop.sync)
            print(
                f"{name} sync: {done.pulled:,} notes, {done.requests} requests, {seconds:.2f} s", flush=True
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--notes", type=int, default=150_000, help="the larger size; the other is a tenth")
    parser.add_argument("--clients", type=int, default=50)
    options = parser.parse_args()
    small, large = options.notes // 10, options.notes
    with (
        cluster.running(shared_buffers="1GB", maintenance_work_mem="1GB", max_wal_size="4GB") as postgres,
        tempfile.TemporaryDirectory() as folder,
    ):
        teams = {size: _new_team(postgres, Path(folder), size) for size in (small, large)}
        with closing(teams[small].server.database), closing(teams[large].server.database):
            print(f"{'':42}{small:>9,}{large:>9,}{'ratio':>7}")
            for measure in (_search, _small_group, _merge):
                for name, at in measure(teams).items():
                    print(
                        f"{name:42}{at[small]:9.1f}{at[large]:9.1f}{at[large] / at[small]:7.2f}", flush=True
                    )
            result = fail_over(teams[large].server, teams[large].tokens, options.clients, rounds=10)
            print(f"{options.clients} clients, one of two replicas killed: {result}", flush=True)
            _join(teams[small], Path(folder))


if __name__ == "__main__":
    main()
