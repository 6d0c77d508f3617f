"""`doctor`."""

import typer

from afterword.home import Home
from afterword.interfaces.cli.common import JsonFlag, print_json, progress, say
from afterword.runtime.health.checks import run_checks

app = typer.Typer()


@app.command()
def doctor(as_json: JsonFlag = False) -> None:
    """Test every stage, and name what is broken. Exits 1 on a fault."""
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
