"""What rules make of the repeats of many ecosystems. Every session here is made up."""

# ruff: noqa: E501 - titles and tools' output stand as they are printed

from collections import defaultdict
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from afterword.hosts.transcripts import Turn
from afterword.hosts.transcripts.tools import tool_call, with_result
from afterword.learn.recurrences.grouping import Requests
from afterword.learn.recurrences.kinds import WORDERS, incidents_at
from afterword.learn.recurrences.stretch import Stretch


def sh(command, output="done", code=0):
    return with_result(tool_call("Bash", {"command": command}), output, exit_code=code)


def call(tool, output="done", failed=False, **arguments):
    return with_result(tool_call(tool, arguments), output, failed=failed)


def edit(path="src/cart.py"):
    return call("Edit", file_path=path, new_string="the new text")


def said(text):
    return Turn(role="user", origin="user", text=text)


def refused(command):
    return with_result(tool_call("Bash", {"command": command}), "The user refused this call.", failed=True)


@pytest.fixture
def titles(home, recaller, tmp_path):
    (tmp_path / "src/lib").mkdir(parents=True)
    (tmp_path / "eslint.config.mjs").touch()

    def of(*sessions):
        kinds, requests = defaultdict(dict), Requests(recaller, "shop")
        for name, steps in enumerate(sessions):
            turns = [replace(turn, number=number) for number, turn in enumerate(steps, 1)]
            stretch = Stretch(home, str(name), turns, str(tmp_path), str(tmp_path))
            for incident in (found for place in range(len(turns)) for found in incidents_at(stretch, place)):
                key = requests.key_for(incident) if incident.kind == "words" else incident.key
                kinds[incident.kind, key].setdefault(name, incident)
        worded = (WORDERS[kind](list(found.values())[::-1]) for (kind, _), found in kinds.items())
        return [wording.title for wording in worded if wording]

    return of


NO_MODULE = "Traceback (most recent call last):\nModuleNotFoundError: No module named '{}'"
PROVED_ONCE = {
    "`python` is not installed or not on the PATH here: use `python3`": [
        sh("python -c 'print(1)'", "(eval):1: command not found: python", 127),
        sh("python3 -c 'print(1)'"),
    ],
    "`pytest` is not installed or not on the PATH here: use `uv run pytest`": [
        sh("pytest tests/ -x 2>&1 | tail", "/bin/bash: line 1: pytest: command not found"),
        sh("uv run pytest tests/ -x", "FAILED tests/a.py::test_a\n=== 1 failed, 4 passed in 0.2s ===", 1),
    ],
    "`ruff` is not installed or not on the PATH here: run it after `source .venv/bin/activate`": [
        sh("ruff check .", "sh: 1: ruff: not found", 127),
        sh("source .venv/bin/activate && ruff check ."),
    ],
    "`gradle` is not installed or not on the PATH here: use `./gradlew`": [
        sh("gradle test", "zsh: command not found: gradle", 127),
        sh("./gradlew test"),
    ],
    "`python3` is not installed or not on the PATH here: use `py`": [
        sh("python3 sync.py", "'python3' is not recognized as an internal or external command,", 1),
        sh("py sync.py"),
    ],
    "`timeout` is not installed or not on the PATH here: leave it out": [
        sh("timeout 60 npm test", "(eval):1: command not found: timeout", 127),
        sh("npm test"),
    ],
    "Use `uv run pytest`, not `python -m pytest`, which fails with “ModuleNotFoundError: No module named 'httpx'”": [
        sh("python -m pytest tests", NO_MODULE.format("httpx"), 1),
        sh("uv run pytest tests", "4 passed in 0.2s"),
    ],
    "Run `pytest` from `backend/`, or it fails with “ModuleNotFoundError: No module named 'app'”": [
        sh("pytest -q", NO_MODULE.format("app"), 2),
        sh("cd backend && pytest -q", "4 passed in 0.2s"),
    ],
    "Run `pytest` with `PYTHONPATH=src`, or it fails with “ModuleNotFoundError: No module named 'shop'”": [
        sh("pytest tests", NO_MODULE.format("shop"), 2),
        sh("PYTHONPATH=src pytest tests -v", "4 passed in 0.2s"),
    ],
    "Use `bun run test`, not `bun test`, which fails with “ReferenceError: document is not defined”": [
        sh("bun test", "ReferenceError: document is not defined\n 0 pass\n 9 fail", 1),
        sh("bun run test", "Tests  9 passed (9)"),
    ],
    "Use `pnpm`, not `npm`, which fails with “Cannot read properties of null (reading 'matches')”": [
        sh("npm install zod", "npm error Cannot read properties of null (reading 'matches')", 1),
        sh("pnpm install zod"),
    ],
    "Use `bundle exec rspec`, not `rspec`, which fails with “cannot load such file -- rails_helper (LoadError)”": [
        sh("rspec spec/models", "cannot load such file -- rails_helper (LoadError)", 1),
        sh("bundle exec rspec spec/models", "3 examples, 0 failures"),
    ],
    "`npm run` has no `typecheck` here: use `type-check`": [
        sh("npm run typecheck", 'npm error Missing script: "typecheck"\nnpm error   npm run type-check', 1),
        sh("npm run type-check"),
    ],
    "`make` has no `lint` here: use `check`": [
        sh("make lint", "make: *** No rule to make target 'lint'.  Stop.", 2),
        sh("grep : Makefile"),
        sh("make check"),
    ],
    "`./gradlew` has no `ktlintCheck` here: use `spotlessCheck`": [
        sh(
            "./gradlew ktlintCheck",
            "* What went wrong:\nTask 'ktlintCheck' not found in root project 'a'.",
            1,
        ),
        sh("./gradlew spotlessCheck"),
    ],
    "`grep` has no `-P` option here: use `-oE`": [
        sh("git log | grep -oP '#[0-9]+'", "grep: invalid option -- P\nusage: grep [-abcEo]"),
        sh("git log | grep -oE '#[0-9]+'"),
    ],
    "`sqlite3` finds no column `created` here: use `created_at`": [
        sh(
            "sqlite3 app.db 'select id, created from orders'", "Error: in prepare, no such column: created", 1
        ),
        sh("sqlite3 app.db '.schema orders'"),
        sh("sqlite3 app.db 'select id, created_at from orders'"),
    ],
    "`psql` finds no relation `users` here: use `accounts`": [
        sh("psql shop -c 'select * from users limit 3'", 'ERROR:  relation "users" does not exist', 1),
        sh("psql shop -c 'select * from accounts limit 3'"),
    ],
    "`gh` finds no field `merged` here: use `mergedAt`": [
        sh(
            "gh pr view 7 --json state,merged",
            'Unknown JSON field: "merged"\nAvailable fields:\n  mergedAt',
            1,
        ),
        sh("gh pr view 7 --json state,mergedAt"),
    ],
    "There is no `iPhone 15` simulator here: give `xcodebuild` a destination from `xcrun simctl list devices available`": [
        sh(
            "xcodebuild test -destination 'platform=iOS Simulator,name=iPhone 15'",
            "xcodebuild: error: Unable to find a device matching the provided destination specifier:\n"
            "\t{ platform:iOS Simulator, OS:latest, name:iPhone 15 }",
            70,
        ),
        sh("xcodebuild test -destination 'platform=iOS Simulator,name=iPhone 17'"),
    ],
    "Run `php vendor/bin/phpstan` with `--memory-limit=1G`, or it fails with “PHP Fatal error: Allowed memory size of … bytes exhausted”": [
        sh(
            "php vendor/bin/phpstan",
            "PHP Fatal error:  Allowed memory size of 134217728 bytes exhausted",
            255,
        ),
        sh("php vendor/bin/phpstan --memory-limit=1G"),
    ],
    "zsh rejects an unquoted glob that matches nothing: quote paths, URLs and patterns with brackets, `*` or `?`": [
        sh("git add app/[id]/page.tsx", "(eval):1: no matches found: app/[id]/page.tsx", 1)
    ],
    "`sed` here is the BSD one (macOS): write `sed -i ''` to edit in place": [
        sh("sed -i s/a/b/ src/a.py", 'sed: 1: "src/a.py": invalid command code r', 1)
    ],
    "The file is `eslint.config.mjs`, not `eslint.config.js`": [
        call("Read", "File does not exist.", True, file_path="eslint.config.js")
    ],
    'Call `list_issues` with `state: "open"`, not `"OPEN"`, or it fails': [
        call("mcp__tracker__list_issues", "Invalid arguments", True, repo="shop", state="OPEN"),
        call("mcp__tracker__list_issues", repo="shop", state="open"),
    ],
    "Call `Grep` with `path`, not `file_path`, or it fails with “An unexpected parameter `file_path` was provided”": [
        call(
            "Grep",
            "Grep failed due to:\nAn unexpected parameter `file_path` was provided",
            True,
            file_path="src",
            pattern="tax",
        ),
        call("Grep", path="src", pattern="tax"),
    ],
    "Run `pytest` with `DATABASE_URL=sqlite://`, or it fails with “KeyError: 'DATABASE_URL'”": [
        sh("pytest tests/orders", "E   KeyError: 'DATABASE_URL'\n=== 3 failed in 0.1s ===", 1),
        sh("DATABASE_URL=sqlite:// pytest tests/orders", "3 passed in 0.1s"),
    ],
    "Run `npm test` with `TZ=UTC`, or it fails with “AssertionError: expected '…:…' to be '…:…'”": [
        sh("npm test", "AssertionError: expected '13:00' to be '12:00'\n Tests  1 failed | 8 passed", 1),
        sh("TZ=UTC npm test", "Tests  9 passed"),
    ],
    "`pnpm` has no `e2e` here: run it from `web/`": [
        sh("pnpm e2e", ' ERR_PNPM_RECURSIVE_EXEC_FIRST_FAIL  Command "e2e" not found', 254),
        sh("cd web && pnpm e2e"),
    ],
    "Run `cargo clippy` from `desktop/`, or it fails with “could not find `Cargo.toml` in `…` or any parent directory”": [
        sh("cargo clippy", "error: could not find `Cargo.toml` in `/w/shop` or any parent directory", 101),
        sh("cd desktop && cargo clippy"),
    ],
    "Avoid lint error `header-max-length`: “header must not be longer than 72 characters”": [
        sh("git commit -m x", "✖   header must not be longer than 72 characters [header-max-length]", 1)
    ],
    "Run `go test` with `GOCACHE=/tmp/gc`, or it fails with “operation not permitted”": [
        sh("go test ./...", "open /Users/a/Library/Caches/go-build/ab: operation not permitted", 1),
        sh("GOCACHE=/tmp/gc go test ./...", "ok shop 0.1s"),
    ],
    "`pip` is not installed or not on the PATH here: use `pip3`": [
        sh("pip list", "bash: pip: コマンドが見つかりません", 127),
        sh("pip3 list"),
    ],
    "Use `docker compose exec app php`, not `php`, which fails with “could not find driver”": [
        sh("php artisan migrate", "Error: could not find driver", 1),
        sh("docker compose exec app php artisan migrate"),
    ],
    "Avoid lint error `noctx`: “net/http.Get must not be called”; use `http.NewRequest`": [
        sh("make lint", "a.go:4:9: net/http.Get must not be called. use http.NewRequest (noctx)"),
        edit("a.go"),
    ],
    "Use `pnpm` here, not `npm`": [refused("npm install zod"), said("pnpmを使って"), sh("pnpm add zod")],
}


@pytest.mark.parametrize("title", PROVED_ONCE, ids=lambda title: title[:40])
def test_one_session_is_enough_where_it_proves_the_fix(titles, title):
    assert titles(PROVED_ONCE[title]) == [title]


DIAGNOSTICS = {
    "`@typescript-eslint/no-explicit-any`: “Unexpected any”": (
        "web:lint: /w/src/a.ts\nweb:lint:   4:9  error  Unexpected any. Specify a different type  "
        "@typescript-eslint/no-explicit-any"
    ),
    "`react/no-danger`: “Dangerous property found”": "./src/a.ts\n3:7  Error: Dangerous property found.  react/no-danger",
    "`TS18048`: “'row' is possibly 'undefined'”": "src/a.ts(4,9): error TS18048: 'row' is possibly 'undefined'.",
    "`TS2532`: “Object is possibly 'undefined'”": "src/a.ts:4:9 - error TS2532: Object is possibly 'undefined'.",
    "`lint/style/noNonNullAssertion`: “Forbidden non-null assertion”": (
        "src/a.ts:4:9 lint/style/noNonNullAssertion  FIXABLE  ━━━━━━━━━━\n\n  × Forbidden non-null assertion."
    ),
    "`eslint(no-console)`: “Unexpected console statement”": (
        "  × eslint(no-console): Unexpected console statement.\n   ╭─[src/a.ts:4:9]\n 4 │ console.log(1)"
    ),
    "`E501`: “Line too long (97 > 88)”": "src/a.ts:4:89: E501 Line too long (97 > 88)",
    "`B904`: “Within an `except` clause, raise exceptions with `raise ... from err`”": (
        "B904 Within an `except` clause, raise exceptions with `raise ... from err`\n --> src/a.ts:4:9\n  |"
    ),
    "`no-untyped-def`: “Function is missing a return type annotation”": (
        "src/a.ts:4: error: Function is missing a return type annotation  [no-untyped-def]"
    ),
    '`reportOptionalMemberAccess`: “"id" is not a known attribute of "None"”': (
        '  /w/src/a.ts:4:9 - error: "id" is not a known attribute of "None" (reportOptionalMemberAccess)'
    ),
    "`too_many_arguments`: “this function has too many arguments (8/7)”": (
        "error: this function has too many arguments (8/7)\n --> src/a.ts:4:9\n  |\n"
        "  = note: `-D clippy::too-many-arguments` implied by `-D warnings`"
    ),
    "`Style/StringLiterals`: “Prefer single-quoted strings when you don't need interpolation”": (
        "src/a.ts:4:9: C: [Correctable] Style/StringLiterals: Prefer single-quoted strings when you don't need"
        " interpolation."
    ),
    "`MagicNumber`: “'42' is a magic number”": "[ant:checkstyle] [ERROR] /w/src/a.ts:4:9: '42' is a magic number. [MagicNumber]",
    "`force_cast`: “Force Cast Violation: Force casts should be avoided”": (
        "/w/src/a.ts:4:9: error: Force Cast Violation: Force casts should be avoided (force_cast)"
    ),
    "`CA2007`: “Consider calling ConfigureAwait on the awaited task”": (
        "C:\\w\\src\\a.ts(4,9): error CA2007: Consider calling ConfigureAwait on the awaited task [C:\\w\\A.csproj]"
    ),
    "`SC2086`: “Double quote to prevent globbing and word splitting”": (
        "In src/a.ts line 4:\necho $1\n     ^-- SC2086 (info): Double quote to prevent globbing and word splitting."
    ),
    "`errcheck`: “Error return value is not checked”": "src/a.ts:4:9: Error return value is not checked (errcheck)",
    "`subject-case`: “subject must not be sentence-case”": "✖   subject must not be sentence-case [subject-case]",
}


@pytest.mark.parametrize("lesson", DIAGNOSTICS, ids=lambda lesson: lesson[:25])
def test_a_rule_that_the_agent_had_to_mend_is_found_behind_exit_status_0(titles, lesson):
    session = [sh("just lint 2>&1 | tail -40", DIAGNOSTICS[lesson]), edit("src/a.ts")]
    assert titles(session) == [f"Avoid lint error {lesson}"]


PROVED_TWICE = {
    "Run `npm test` after `docker compose up -d`, or it fails with “connect ECONNREFUSED …:…”": [
        sh("npm test", "Error: connect ECONNREFUSED 127.0.0.1:5432", 1),
        sh("docker compose up -d"),
        sh("npm test"),
    ],
    "`python3` finds no module `yaml` here: do not use it": [
        sh("python3 -c 'import yaml'", NO_MODULE.format("yaml"), 1)
    ],
    "`gh` finds no label `chore` here: do not use it": [
        sh("gh issue create --label chore -t x", "could not add label: 'chore' not found", 1)
    ],
    "`jq` is not installed or not on the PATH here: do not call it": [
        sh("cat a.json | jq .", "bash: jq: command not found", 127)
    ],
    "Run `cargo test` without `--lib`, or it fails with “no library targets found in package `shop`”": [
        sh("cargo test --lib", "error: no library targets found in package `shop`", 101),
        sh("cargo test"),
    ],
    "Run the formatter on what you edit, before any check or commit: the format check keeps failing without `cargo fmt`": [
        sh("cargo fmt --check", "Diff in /w/src/main.rs:14:\n-    a\n+  a", 1),
        sh("cargo fmt"),
    ],
    "A hook or a permission rule here blocks `git push --force`: do not try it": [
        sh("git push --force", "PreToolUse:Bash hook error: run sudo unlock first", 2)
    ],
    "There is no `src/utils/` folder: look in `src/lib/` instead": [
        call("Read", "File does not exist.", True, file_path="src/utils/dates.ts"),
        call("Read", file_path="src/lib/dates.ts"),
    ],
    "Do not call `WebFetch` on `www.example.com`: it fails with “HTTP 403”": [
        call(
            "WebFetch",
            "Request failed with status code 403",
            True,
            url="https://www.example.com/a",
            prompt="",
        )
    ],
    "Use `gh pr merge` with `--squash`, as the user keeps asking: “squashでマージして”": [
        said("squashでマージして"),
        sh("gh pr merge 4 --squash"),
    ],
    "Update `CHANGELOG.md` along with a change: the user keeps having to ask": [
        edit(),
        said("CHANGELOGも"),
        edit("CHANGELOG.md"),
    ],
    "Run `cargo test` before you call a change done: the user keeps having to ask": [
        edit(),
        said("测试挂了"),
        sh("cargo test", "test result: FAILED. 3 passed; 1 failed", 101),
    ],
    "`./gradlew build` takes longer than the default timeout: give it a longer one, or run it in the background": [
        sh("./gradlew build", "Command timed out after 2m 0s", 143)
    ],
    "Run `pnpm lint` before you call a change done: the user keeps having to ask": [
        edit(),
        said("der lint ist rot"),
        sh("pnpm lint"),
    ],
}


@pytest.mark.parametrize("title", PROVED_TWICE, ids=lambda title: title[:40])
def test_the_rest_needs_a_second_session(titles, title):
    assert titles(PROVED_TWICE[title]) == []
    assert titles(*[PROVED_TWICE[title]] * 2) == [title]


@pytest.mark.parametrize(
    ("first", "second", "title"),
    [
        ("Don't add comments to the code", "please do not add code comments", "Do not add code comments"),
        (
            "Can you update the changelog too?",
            "update the changelog",
            "With each change, without being asked: update the changelog",
        ),
        ("use tabs instead of spaces", "Use tabs, not spaces.", "Use tabs, not spaces"),
        ("Bitte immer auf Deutsch antworten", "auf Deutsch antworten!", "Auf Deutsch antworten"),
        ("no uses emojis en los commits", "No uses emojis en commits", "No uses emojis en commits"),
        ("i don't want fallbacks, let it crash", "no fallbacks", "No fallbacks"),
        ("no inline styles, tailwind only", "i said no inline styles", "No inline styles"),
        (
            "why did you add comments again",
            "why are you adding all these comments?",
            "The user keeps objecting: “why did you add comments?”",
        ),
        (
            "commit messages should be in english",
            "commit msgs must be in english",
            "Commit messages should be in english",
        ),
        (
            "translations are missing",
            "u forgot the translations",
            "With each change, without being asked: remember the translations",
        ),
        (
            "die Übersetzungen fehlen noch",
            "denk an die Übersetzungen",
            "With each change, without being asked: denk an die Übersetzungen",
        ),
        ("sin comentarios porfa", "te dije que no pongas comentarios", "Sin comentarios"),
        ("记得更新文档", "更新一下文档", "With each change, without being asked: 更新一下文档"),
        ("日本語で回答して", "日本語で回答してください", "日本語で回答して"),
        ("不要修改测试文件", "请不要修改测试文件。", "不要修改测试文件"),
        ("주석은 한국어로 작성해줘", "주석은 한국어로 작성해", "주석은 한국어로 작성해"),
    ],
)
def test_what_a_person_says_again_is_kept_in_their_words(titles, first, second, title):
    assert titles([edit(), said(first), edit()], [edit(), said(second), edit()]) == [title]


@pytest.mark.parametrize(
    "session",
    [
        [edit(), said("commit and push"), sh("git commit -am x && git push")],
        [edit(), said("fix the failing tests"), edit()],
        [edit(), said("what does this function do?")],
        [edit(), said("コミットしてください"), sh("git commit -am x")],
        [edit(), said("Medium Severity"), edit()],
        [
            sh("git push", "! [rejected] main -> main (fetch first)", 1),
            sh("git pull --rebase"),
            sh("git push"),
        ],
        [sh("pytest", "E   AssertionError: 3 != 4\n1 failed in 0.1s", 1), edit(), sh("pytest")],
        [sh("git commit -m x", "husky - pre-commit script failed", 1), sh("git commit -m x --no-verify")],
        [sh("npx tsc", "src/a.ts(4,9): error TS2304: Cannot find name 'row'.", 2), edit("src/a.ts")],
        [
            sh("cargo build", "error[E0382]: borrow of moved value: `a`\n --> src/a.rs:4:9", 101),
            edit("src/a.rs"),
        ],
        [sh("cat lint.log", "src/a.ts:4:89: E501 Line too long (97 > 88)"), edit("src/a.ts")],
        [sh("curl localhost:3000", "curl: (7) Failed to connect to localhost port 3000", 7)],
        [sh("jq . a.json", "jq: command not found", 127), sh("brew install jq"), sh("jq . a.json")],
        [sh("make", "error: stale. Run fixer --all", 2), sh("fixer --all"), sh("make")],
    ],
    ids=lambda session: (session[0].command if session[0].action == "shell" else session[1].text)[:20],
)
def test_everyday_work_is_no_lesson_however_often(titles, session):
    assert titles(*[session] * 4) == []


@pytest.mark.parametrize(
    "words",
    [
        *("not working", "geht immer noch nicht", "sigue sin funcionar", "まだ動かないです", "还是不行"),
        *("mach weiter bitte", "次のタスクに進んでください", "use the first one", "keep both", "no thanks"),
        *("add a button", "use subagents if you need", "why did you stop?"),
    ],
)
def test_talk_of_the_work_in_hand_is_no_rule(titles, words):
    assert titles(*[[edit(), said(words), edit()]] * 3) == []


def test_a_request_that_names_one_thing_needs_more_than_being_said_twice(titles):
    session = [said("could we use the parser from the dates package?")]
    assert titles(session, session) == []
    assert titles(session, session, session) == ["Use the parser from the dates package"]


@pytest.mark.parametrize(
    ("first", "second", "is_lesson"),
    [
        ("its already running on 3000", "I'll start it myself", True),
        ("läuft nur im Docker-Container", "bitte im Container starten", True),
        ("起動は自分でやります", "こちらで実行します", True),
        ("the header is broken", "also rename the button", False),
        ("not yet", "not yet", False),
        ("Make a nice commit message", "Write a clear commit message", False),
        ("did we run it already?", "we are already on a branch", False),
    ],
)
def test_a_command_is_left_alone_if_the_reasons_for_refusing_it_are_about_it(
    titles, first, second, is_lesson
):
    sessions = [[refused("npm run dev"), said(reason)] for reason in (first, second)]
    lessons = [title.partition(":")[0] for title in titles(*sessions)]
    assert lessons == ["Do not run `npm run dev` unasked"] * is_lesson
    assert titles(*([*session, sh("npm run dev")] for session in sessions)) == []


def test_an_option_of_a_lookup_needs_a_third_session(titles):
    session = [said("with pagination"), sh("gh api repos/a/b/issues --paginate")]
    assert (len(titles(*[session] * 2)), len(titles(*[session] * 3))) == (0, 1)


def test_variants_of_one_check_are_one_note(titles):
    plain = [edit(), said("run the tests"), sh("npm run test")]
    spelled_out = [edit(), said("npm run test:ci fails"), sh("npm run test:ci")]
    (title,) = titles(plain, spelled_out, plain, spelled_out, plain)
    assert title.startswith("Run `npm run test:ci` before")


def test_a_command_whose_program_has_no_name_is_passed_over(titles):
    assert titles([edit(), said("lint"), sh("'' lint", "bash: : command not found", 127)]) == []


def mended(finding, command="just lint"):
    return [sh(command, f"src/a.ts:4:9: {finding}"), edit("src/a.ts")]


def test_a_leftover_is_a_lesson_only_where_it_breaks_the_build(titles):
    finding = "error TS6133: 'row' is declared but its value is never read."
    assert titles(*[mended(finding)] * 4) == []
    assert len(titles(*[mended(finding, "npm run build")] * 2)) == 1


def test_a_mere_respelling_needs_a_third_session(titles):
    session = mended("this `if` statement can be collapsed (collapsible)")
    assert (len(titles(*[session] * 2)), len(titles(*[session] * 3))) == (0, 1)


def test_a_finding_that_the_agent_mostly_leaves_is_no_lesson(titles):
    session = mended("function returns interface (ireturn)")
    assert titles(session, session[:1], session[:1], session[:1]) == []


def test_a_title_is_not_cut_off_under_a_long_name(titles):
    finding = "TestThatTheBasketKeepsItsItemsAfterLogin should call t.Helper first (thelper)"
    session = mended(f"function {finding}")
    assert titles(session) == ["Avoid lint error `thelper`: “function … should call t.Helper first”"]


SCRAPS = st.sampled_from(
    ["", " ", "\n", "'", '"\n"', "`", "-", " - ", "{}", "/", "=", "&&", "cd ", "A=1 ", "é"]
)


@st.composite
def damaged_sessions(draw):
    def damaged(text):
        start = draw(st.integers(0, len(text)))
        return text[:start] + draw(SCRAPS) + text[draw(st.integers(start, len(text))) :]

    session = draw(st.sampled_from([*PROVED_ONCE.values(), *PROVED_TWICE.values()]))
    field = draw(st.sampled_from(["command", "text"]))
    return [
        replace(turn, **{field: damaged(getattr(turn, field))}) if draw(st.booleans()) else turn
        for turn in session
    ]


@settings(max_examples=400)
@given(damaged_sessions())
def test_any_session_gives_whole_titles_of_one_line(titles, session):
    assert all(title.splitlines() == [title] and len(title) <= 140 for title in titles(*[session] * 3))
