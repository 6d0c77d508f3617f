"""The benchmark's failover, in small."""

from afterword.home.config import set_config
from benchmarks.team.company import MEMBERS, groups_of
from benchmarks.team.failover import fail_over
from tests.team.harness import Team, only_postgres


@only_postgres
def test_no_acknowledged_note_is_lost_when_a_replica_is_killed(server):
    set_config(server.home.config_file, "encoder.model", "none")
    team = Team(server)
    for name in MEMBERS[:8]:
        team.add(name, *groups_of(name))
    result = fail_over(server, team.tokens, clients=8, rounds=4)
    assert (result["acknowledged"], result["lost"], result["missing from a mirror"]) == (128, 0, 0)
    assert result["requests repeated"] > 0
