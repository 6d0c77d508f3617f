"""`doctor`."""

from typing import Annotated

import typer

from afterword.home import Home
from afterword.interfaces.cli.common import JsonFlag, print_json, progress, say, warn
from afterword.manage import old_secrets
from afterword.recall.opening import open_store
from afterword.runtime.health.checks import run_checks
from afterword.text.plain import plural

app = typer.Typer()


@app.command()
def doctor(
    clean_secrets: Annotated[
        bool, typer.Option("--clean-secrets", help="First redact stored credentials, for good.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Test every stage, and name what is broken. Exits 1 on a fault."""
    if clean_secrets:
        _clean_secrets(Home())
    with progress("Checking"):
        checks = run_checks(Home())
    broken = list(dict.fromkeys(check.stage for check in checks if not check.ok))
    if as_json:
        print_json({"ok": not broken, "checks": checks})
    else:
        width = max(len(check.stage) for check in checks)
        for check in checks:
            mark = "FAIL" if not check.ok else "note" if check.warning else "ok"
            say(f"{mark:4}  {check.stage:{width}}  {check.detail}")
            if check.fix:
                say(f"{'':{width + 6}}  {check.fix}")
        say(f"\nBroken: {', '.join(broken)}." if broken else "\nNothing is broken.")
    raise typer.Exit(bool(broken))


def _clean_secrets(home: Home) -> None:
    home.require_writable()
    with progress("Cleaning"):
        found, left = old_secrets.clean(open_store(home))
    warn(f"Cleaned {plural(len(found.notes), 'note')} and {plural(len(found.sessions), 'session')}.")
    for sentence in left:
        warn(sentence)
    if found.secrets:
        warn("Change those credentials: hosts' transcripts, exports and model providers may still have them.")
