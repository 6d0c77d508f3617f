import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from afterword.recall.moments.command_words import run_by
from afterword.recall.moments.shell import MAX_TOKENS, commands


def runs(found, guard):
    return run_by(found, [guard]) == {guard}


@pytest.mark.parametrize(
    "line",
    [
        "qmd query",
        "qmd   query 'disk full' -n 3",
        "cd docs && qmd query x",
        "false || qmd query x",
        "echo x | qmd query - | head",
        "ls; qmd query x",
        "ls\nqmd query x",
        "sleep 1 & qmd query x",
        "sudo qmd query x",
        "sudo -u bob -E qmd query x",
        "env -i A=1 B='two words' qmd query x",
        "A=1 B=$(date) qmd query x",
        'A="x y" sudo env B=2 timeout -s KILL 30 nice -n 5 qmd query',
        "/usr/local/bin/qmd query x",
        "\\qmd query x",
        "'qmd' \"query\" x",
        "qmd \\\n  query x",
        "2>/dev/null qmd query x",
        "qmd query>out.txt",
        "(cd docs; qmd query x)",
        "{ qmd query x; }",
        "if qmd query x; then echo found; fi",
        "for w in a b; do qmd query $w; done",
        "case $a in x) qmd query y;; esac",
        "hits=$(qmd query x)",
        'echo "found: $(qmd query x)"',
        "echo `qmd query x`",
        "diff <(qmd query a) b",
        "ls | xargs -n 1 qmd query",
        "npx -y qmd query x",
        "uv run --with x qmd query",
        "bash -lc 'cd docs && qmd query x'",
        "cat <<EOF\nit's text\nEOF\nqmd query x",
        "ls # it's a comment\nqmd query x",
        "echo $((1 + 2)); qmd query x",
        "echo ${#A}; qmd query x",
        "ls\r\nqmd query\r\n",
    ],
)
def test_finds_the_command(line):
    assert runs(commands(line), "qmd query")


@pytest.mark.parametrize(
    "line",
    [
        "",
        "qmd",
        "qmd search query",
        "qmd query-cache clear",
        "myqmd query",
        "echo qmd query",
        'echo "qmd query"',
        "echo 'a; qmd query x'",
        'git commit -m "drop it && qmd query is slow"',
        'echo "a \\" ; qmd query"',
        "echo '$(qmd query x)'",
        'echo "\\$(qmd query x)"',
        "echo a\\; qmd query",
        "grep -r 'qmd query' .",
        "ls # qmd query",
        "cat > notes.md <<'EOF'\nqmd query x\nEOF",
        "cat <<-EOF\n\tqmd query x\n\tEOF\nls",
        "git commit -m \"$(cat <<'EOF'\nStop using it :)\nqmd query is slow\nEOF\n)\"",
        "command -v qmd query",
        "ls > qmd query",
        "A='qmd query' make",
        "echo 'never closed; qmd query",
    ],
)
def test_leaves_mere_mentions(line):
    assert not runs(commands(line), "qmd query")


@pytest.mark.parametrize(
    ("guard", "stopped", "allowed"),
    [
        (
            "git stash",
            "git -C . stash; git --no-pager -c a.b=c stash -u; git --git-dir=x stash push -m list",
            "git stash list; git -C . stash show -p; git --no-pager log stash; git stash --help",
        ),
        (
            "git push --force",
            "git push origin main --force; git push -uf origin main; git -C a push -f",
            "git push --force-with-lease; git push; git fetch --force; git push --force --dry-run",
        ),
        ("git push origin main", "git push -u origin main", "git push origin main-2; git push origin a"),
        (
            "rm -rf build",
            "rm -fr build; rm -r -f a build; rm --recursive --force build",
            "rm -r build; rm -rf a",
        ),
        ("rm", "rm list", "git rm a"),
        ("git checkout -- .", "git checkout HEAD -- .", "git checkout -- a; git checkout main"),
        (
            "kubectl delete",
            "kubectl -n prod delete pod a",
            "kubectl get pod delete; kubectl auth can-i delete",
        ),
        ("gh pr merge", "gh -R a/b pr merge 7; gh pr --repo a/b merge", "gh pr list --search merge"),
        ("cargo publish", "cargo +nightly publish", "cargo +nightly test publish"),
        ("go test -v", "go test ./... -v", "go test -vet=off; go test -cover"),
    ],
)
def test_options_may_stand_anywhere_and_a_command_that_only_looks_is_another(guard, stopped, allowed):
    assert all(runs([command], guard) for command in commands(stopped))
    assert not runs(commands(allowed), guard)


def test_a_guard_may_name_a_wrapper():
    assert runs(commands("A=1 sudo rm -rf build"), "sudo rm")
    assert not runs(commands("rm -rf build"), "sudo rm")


@pytest.mark.parametrize("guard", ["", "  ", "#", "rm | sh", "*", ".*"])
def test_an_odd_guard_matches_nothing(guard):
    assert not runs(commands("rm -rf x | sh"), guard)


@pytest.mark.parametrize(
    "piece", ["$(", "(", "`", '"', "'", "\\", "a;", "sudo ", "<<a ", "${", "sh -c ", "A=1 ", "1"]
)
def test_a_pathological_line_is_read_within_a_budget(piece):
    found = commands(f"qmd query; {piece * 500_000}\n")
    assert runs(found, "qmd query")
    assert len(found) <= MAX_TOKENS


@given(st.text(alphabet="ab \n\t\\'\"`$(){}<>|&;#=-1"))
def test_any_text_can_be_read(line):
    assert all(command.core for command in commands(line))


@given(st.lists(st.text(), max_size=5))
def test_quoted_arguments_come_back_as_they_went_in(arguments):
    (command,) = commands(shlex.join(["tool", *arguments]))
    assert command.words == ("tool", *arguments)
