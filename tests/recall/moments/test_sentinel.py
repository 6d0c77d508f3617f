"""Classifying results. `results.jsonl` is model-written and model-labelled, from memory of each tool."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from afterword.home.notices import faults
from afterword.recall.moments.sentinel import diagnose
from afterword.recall.moments.sentinel.failure_rules import shipped_rules
from afterword.runtime.health.checks import run_checks

RESULTS = list(map(json.loads, Path(__file__).with_name("results.jsonl").read_text("utf-8").splitlines()))
TOKEN = "ghp_" + "aB3" * 12


def test_classes(home):
    found = [(case, diagnose(home, case["command"], case["exit_code"], case["output"])) for case in RESULTS]
    assert [(case["command"], got.kind) for case, got in found if got.kind != case["class"]] == []


def test_recorded_results_of_real_tools(home):
    path = Path(__file__).parents[3] / "benchmarks" / "cases" / "shell-results.jsonl"
    cases = list(map(json.loads, path.read_text("utf-8").splitlines()))
    pairs = [(c["class"], diagnose(home, c["command"], c["exit_code"], c["output"]).kind) for c in cases]
    assert sum(want == got for want, got in pairs) >= 0.95 * len(pairs)
    assert sum(want != got == "permanent" for want, got in pairs) <= 1


@pytest.mark.parametrize(
    ("command", "output", "kind"),
    [
        ("make forbidden", "make: *** No rule to make target 'forbidden'.  Stop.", "other"),
        ("psql -f q.sql", 'ERROR:  column "forbidden" does not exist', "other"),
        ("tool --lgin", "unknown flag: --lgin\n\nUsage: tool\n  --login   Use if not logged in", "other"),
        ("tool push", "Error: not logged in\nUsage: tool push", "permanent"),
        ('save || { echo "Error: disk full"; exit 1; }', "Error: disk full", "permanent"),
    ],
)
def test_a_name_or_a_help_text_is_no_evidence(home, command, output, kind):
    assert diagnose(home, command, 1, output).kind == kind


@pytest.mark.parametrize(
    ("output", "code", "line"),
    [
        ("copying\ncp: error writing 'a': No space left on device\n", "ENOSPC", "cp: error writing"),
        ("cp: 'a': Auf dem Gerät ist kein Speicherplatz mehr verfügbar", "ENOSPC", "Speicherplatz"),
        ('Error: 403\n  "reason": "insufficientPermissions"\n', "insufficientPermissions", "403"),
        (
            'Traceback (most recent call last):\n  File "a.py", line 1\n    x\nKeyError: 4',
            "KeyError",
            "KeyError: 4",
        ),
        (
            "\x1b[31ma.ts(1,2): error TS2322: Type is wrong\x1b[0m\nFound 1 error.",
            "TS2322",
            "a.ts(1,2): error TS",
        ),
        ("a.rb:3:in `open': Permission denied @ rb_sysopen - x (Errno::EACCES)", "EACCES", "rb_sysopen"),
    ],
)
def test_finds_the_code_and_the_telling_line(home, output, code, line):
    found = diagnose(home, "./job", 1, output)
    assert code in found.codes
    assert line in found.line


def test_an_unknown_exit_code_is_judged_by_the_output(home):
    assert diagnose(home, "make", None, "building\nError: ENOSPC: no space left").kind == "permanent"
    assert diagnose(home, "make", None, "building\nlinked app").kind == "benign"


def test_reads_both_ends_of_a_huge_output(home):
    filler = "compiling one more file\n" * 450_000
    error = "write: No space left on device\n"
    for output in (filler + error, error + filler):
        found = diagnose(home, "make", 2, output)
        assert found.name == "disk full"
        assert len(found.evidence) < 20_000


@pytest.mark.parametrize(
    "piece", ["a", " ", "\n", "E", "error: ", "token ", "1", "a/", "a-", "Aa", "*", "\0", "= "]
)
def test_a_pathological_output_is_cut_to_size(home, piece):
    assert len(diagnose(home, "make", 1, piece * 3_000_000).evidence) < 20_000


def test_a_secret_in_the_output_is_redacted(home):
    found = diagnose(home, "git push", 128, f"fatal: Authentication failed for 'https://{TOKEN}@example.com'")
    assert found.kind == "permanent"
    assert TOKEN not in repr(found)


@given(st.text(), st.none() | st.integers(-1, 255), st.text(st.characters()))
def test_any_result_gets_a_class(home, command, exit_code, output):
    assert diagnose(home, command, exit_code, output).kind in ("permanent", "transient", "other", "benign")


def test_every_shipped_cause_has_advice():
    assert all(rule.advice for rule in shipped_rules() if rule.kind in ("permanent", "transient"))


VPN_RULE = """
[[rule]]
name = "VPN is down"
class = "permanent"
phrases = ["Could not resolve * corp.example"]
advice = "Ask the user to connect the VPN."
"""
NO_HOST = "curl: (6) Could not resolve host: git.corp.example"


def write_rules(home, text, encoding="utf-8"):
    home.require_writable()
    (home.root / "sentinel.toml").write_text(text, encoding=encoding)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_users_rules_come_first(home, encoding):
    assert diagnose(home, "./sync", 6, NO_HOST).kind == "transient"
    write_rules(home, VPN_RULE, encoding)
    found = diagnose(home, "./sync", 6, NO_HOST)
    assert (found.kind, found.advice) == ("permanent", "Ask the user to connect the VPN.")


def test_a_rule_can_declare_an_exit_code_harmless(home):
    write_rules(home, '[[rule]]\nclass = "benign"\ncommands = "terraform plan"\nexit_codes = 2')
    assert diagnose(home, "cd infra && terraform plan -detailed-exitcode", 2, "1 to add").kind == "benign"
    assert diagnose(home, "terraform apply", 2, "1 to add").kind == "other"


@pytest.mark.parametrize(
    ("rule", "complaint"),
    [
        ('class = "fatal"\nphrases = ["x y"]', "needs a class"),
        ('class = "permanent"', "needs phrases"),
        ('class = "permanent"\nphrases = [""]', "under 2 characters"),
        ('class = "permanent"\nphrases = [4]', "wrong type"),
        ('class = "permanent"\nregex = "(a+)+$"', "unknown key 'regex'"),
    ],
)
def test_a_bad_rule_is_named_and_the_others_work(home, rule, complaint):
    write_rules(home, f"[[rule]]\n{rule}\n{VPN_RULE}")
    assert diagnose(home, "./sync", 6, NO_HOST).name == "VPN is down"
    assert complaint in faults(home)["sentinel"]
    write_rules(home, VPN_RULE)
    diagnose(home, "./sync", 6, NO_HOST)
    assert faults(home) == {}


@pytest.mark.parametrize(
    "text", ["[[rule", "rule = 4", "format = 2", "#" * 200_000, "a = " + "[" * 50_000], ids=len
)
def test_a_bad_file_leaves_the_shipped_rules(home, text):
    write_rules(home, text)
    assert diagnose(home, "./sync", 6, NO_HOST).kind == "transient"
    assert "sentinel.toml" in faults(home)["sentinel"]


def test_doctor_follows_the_file_without_waiting_for_a_failure(home):
    for text, is_named in (("[[rule", True), (VPN_RULE, False)):
        write_rules(home, text)
        assert any(check.stage == "sentinel" for check in run_checks(home, canary=False)) is is_named


def test_a_phrase_is_never_a_regular_expression(home):
    write_rules(home, '[[rule]]\nclass = "permanent"\nphrases = ["(a+)+$"]')
    assert diagnose(home, "./job", 1, "a" * 500 + "!").kind == "other"
    assert diagnose(home, "./job", 1, "bad pattern (a+)+$").kind == "permanent"
