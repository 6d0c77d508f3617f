"""The environment of the service and the worker, which must not depend on the project that started them.

They inherit a few variables. The PATH, and what the writing model needs to sign in, are those that the
person agreed to at `setup`, and are kept in a file that only they can read.
"""

import os
from contextlib import suppress

from afterword.home import Home
from afterword.home.errors import AfterwordError
from afterword.home.kept_environment import Kept, kept
from afterword.home.settings.capture import KEY_VARIABLES, WITHHELD_VARIABLE
from afterword.hosts.registry import HOSTS

_INHERITED = (
    *("HOME", "USER", "LOGNAME", "PATH", "SHELL", "TMPDIR", "TZ", "LANG", "LC_ALL", "LC_CTYPE"),
    *("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS"),
    *("HF_HOME", "HF_HUB_CACHE", "AFTERWORD_API_KEY"),
    *(name for host in HOSTS.values() for name in host.variables),
    *("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS"),
)


def noticed(home: Home, backend: str) -> dict[str, str]:
    """The variables of this process that the back end signs in or chooses a provider with."""
    names = HOSTS[backend].model_variables() if backend in HOSTS else set()
    if backend in KEY_VARIABLES and not home.config.llm.key_file:
        names = {"AFTERWORD_API_KEY", *([] if home.config.llm.url else [KEY_VARIABLES[backend]])}
    return {
        name: os.environ[name]
        for name in sorted(names - set(home.config.service.pass_env))
        if os.environ.get(name)
    }


def unanswered(home: Home, backend: str) -> list[str]:
    """Those of them that the person has not been asked about."""
    return [name for name in noticed(home, backend) if name not in _answered(kept(home), backend)]


def background_environment(home: Home) -> dict[str, str]:
    """All the variables of a background process."""
    passed: tuple[str, ...] = ()
    backend, record = "", kept(home)
    with suppress(AfterwordError):
        passed, backend = home.config.service.pass_env, home.config.llm.backend
    variables = _inherited(_INHERITED) | ({"PATH": record.path} if record.path else {})
    variables |= record.variables_for(backend)
    if withheld := _withheld(record, passed):
        variables[WITHHELD_VARIABLE] = " ".join(withheld)
    # Our matrices are small, and idle BLAS threads would spin on the user's cores.
    return variables | _inherited(passed) | {"AFTERWORD_HOME": str(home.root), "OPENBLAS_NUM_THREADS": "1"}


def _inherited(names: tuple[str, ...]) -> dict[str, str]:
    return {name: os.environ[name] for name in names if name in os.environ}


def _answered(record: Kept, backend: str) -> set[str]:
    return {*(record.variables or ()), *record.declined} if record.backend == backend else set()


def _withheld(record: Kept, passed: tuple[str, ...]) -> list[str]:
    """The choices of provider that a worker would lack, although whoever started it had made them."""
    seen = {tuple(entry.split(":", 1)) for entry in os.environ.get(WITHHELD_VARIABLE, "").split()}
    seen |= {(host.name, name) for host in HOSTS.values() for name in host.provider_choices()}
    return sorted(
        f"{backend}:{name}" for backend, name in seen if name not in {*_answered(record, backend), *passed}
    )
