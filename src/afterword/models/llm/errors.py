"""The ways in which a model call fails."""

import re
from typing import Literal

from afterword.home.errors import AfterwordError
from afterword.text.plain import one_line, visible
from afterword.text.secrets import redact

Kind = Literal["login", "quota", "network", "setup"]

_SIGNS: tuple[tuple[Kind, str], ...] = (
    (
        "login",
        r"\b40[13]\b|not logged in|log ?in\b|unauthori[sz]ed|authenticat|auth method|api.key|credential",
    ),
    ("quota", r"\b4(?:02|29)\b|quota|(?:usage|rate|session|weekly|your).limit|credit balance|billing"),
    ("network", r"\b5[02]\d\b|overloaded|capacity|connect|network|timed? ?out|resolve host|fetch failed"),
)
_TOO_LONG = (
    r"^413\b|(?<!took )too.long|(?:request|entity|payload).too.large|context.(?:length|window|size)"
    r"|maximum model length|input token count"
)
# These concern one prompt. Taken for an outage, they would hold up every session behind it.
_REFUSED_OR_CUT_OFF = (
    r"\brefusal\b|flagged|content.(?:filter|management)|(?:usage|misalignment) policy"
    r"|can't (?:help with|respond to) (?:this|your)|output token maximum|max_output_tokens"
)
_OUTAGE = (
    r"\b(?:404|503|529)\b|overloaded|capacity|refused|resolve host|fetch failed|not found"
    r"|(?:no such|unknown|invalid|unsupported) model|model.{0,80}(?:does not exist|not supported)"
)
_ADVICE: dict[Kind, str] = {
    "login": "log in to it again or correct its key",
    "quota": "wait for the limit to reset",
    "network": "check the network",
    "setup": "check the `llm` settings with `afterword doctor`",
}


class ModelError(AfterwordError):
    """A model call gave no usable answer."""

    may_be_the_prompt = False
    """Whether another prompt might get an answer."""


class NoModelError(ModelError):
    """The back end is `none`."""

    def __init__(self) -> None:
        super().__init__(
            "No writing model is chosen; run `afterword config set llm.backend claude`, or another."
        )


class CapError(ModelError):
    """Today's calls or tokens are used up."""


class UnavailableError(ModelError):
    """The back end gave no answer. A timeout, a 400 or a 500 does not say whether it would for others."""

    def __init__(self, backend: str, kind: Kind, detail: str, *, may_be_the_prompt: bool = False) -> None:
        super().__init__(f"The {backend} model cannot be used ({_brief(detail)}); {_ADVICE[kind]}.")
        self.kind, self.may_be_the_prompt = kind, may_be_the_prompt


class TimedOutError(UnavailableError):
    """The back end was still silent at the deadline, as a slow local model may be."""

    def __init__(self, backend: str, seconds: float) -> None:
        detail = f"no answer in {seconds:g} s, which is llm.timeout_seconds"
        super().__init__(backend, "network", detail, may_be_the_prompt=True)


class BadReplyError(ModelError):
    """The back end works, but not for this prompt: the reply was malformed, cut off or refused."""

    may_be_the_prompt = True

    def __init__(self, backend: str, detail: str) -> None:
        super().__init__(
            f"The {backend} model gave no usable reply ({_brief(detail)}); if this goes on, change llm.model."
        )


def failure(backend: str, detail: str) -> ModelError:
    """The error for a back end's own account of what went wrong."""
    if re.search(_TOO_LONG, detail, re.IGNORECASE):
        return BadReplyError(
            backend, f"the prompt is too long for it, so lower capture.prompt_characters: {detail}"
        )
    if re.search(_REFUSED_OR_CUT_OFF, detail, re.IGNORECASE):
        return BadReplyError(backend, detail)
    kind = kind_of(detail) or "setup"
    is_for_all = kind in ("login", "quota") or re.search(_OUTAGE, detail, re.IGNORECASE)
    return UnavailableError(backend, kind, detail, may_be_the_prompt=not is_for_all)


def kind_of(detail: str) -> Kind | None:
    """The cause that a message points to. The CLIs report most of them only in prose."""
    return next((kind for kind, sign in _SIGNS if re.search(sign, detail, re.IGNORECASE)), None)


def _brief(detail: str) -> str:
    return one_line(redact(visible(detail[:20_000])), 200)
