"""What a name such as `DB_PASS` or `pad_token` says of the value that it is given."""

from typing import Literal

from afterword.text.secrets.values import pattern

Kind = Literal["password", "secret", "maybe"]
"""A password may be chosen, a secret is mostly generated, and `maybe` counts only if it plainly is."""

KEYWORDS = (
    r"pass|pw|secret|token|key|auth|cred|psk|pin|pat\b|salt|pepper|sess|sid\b|sig"
    r"|senha|contrase|wachtwoord|kennwort|senord|hmac|bearer"
)
"""Some part of each name that `kind_of` accepts, in lower case."""


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_PASSWORD = (
    r"[a-z]*pass(?:words?|wd|wort|phrase|code)"
    r"|(?:db|ssh|store|key|require|user|admin|root|smtp|ftp)?(?:pass|pwd?)"
    r"|(?:root|bind)pw|masterauth|psk|pin|senha|contrasena|passe|wachtwoord|kennwort|senord"
)
_SECRET = (
    r"[a-z]*(?:secrets?|token)|cred(?:ential)?s?|auth|authorization|pat|bearer|pepper|[a-z]*sess(?:ion)?id"
    r"|(?:api|access|auth|app|secret|private|license|master|account)keys?"
)
_MAYBE = _set("salt hmac sid sig signature")
_SECRET_KEYS = _set(
    "api access account admin app application auth client consumer crypt decryption deploy enc encrypt "
    "encryption functions hmac integration jwt licence license master preshared priv private role root "
    "routing secret security server service session shared sign signing storage subscription unseal "
    "webhook write"
)
_OPEN_KEYS = _set(
    "public pub publishable site primary foreign unique sort partition cache idempotency row object s "
    "hash range map index lookup dedup dedupe ssh gpg pgp host kms project issue translation i lock shard "
    "group message redis query item react data file restore recv instrumentation the a"
)
_OPEN_TOKENS = _set(
    "pad eos bos unk sep cls mask special stop start end next page continuation pagination sync cursor "
    "cancel cancellation design color colour max min num idempotency existing lock fencing resume first "
    "last prev"
)
_NOT_THE_VALUE = _set(
    "file files path dir name names id ids url uri endpoint type kind length len size count limit ttl "
    "expiry expires expiration lifetime timeout age at hash hashed digest ref env var header field label "
    "prompt policy regex pattern format algorithm alg method mode provider command cmd helper arn version "
    "fingerprint prefix suffix error message hint placeholder required enabled strength encoder encoding "
    "store manager address user username email host domain rounds sha checksum commit uuid text title "
    "input reset rotation alias"
)
_VARIANTS = _set(
    "prod production live stage staging dev test local ci old new current previous primary secondary "
    "backup value val base data b plain plaintext raw string str hex json ro rw read write admin v "
    "confirmation confirm"
)
_NOT_PASSWORDS = _set(
    "one two first second by render compiler single multi per test tests gpio led version to we must"
)


def kind_of(words: list[str]) -> Kind | None:
    """The kind of credential that a name of these words holds, if any."""
    for at in reversed(range(len(words))):
        if kind := _kind_of_word(words[at], words[at - 1] if at else ""):
            after = set(words[at + 1 :])
            if after & _NOT_THE_VALUE or {"public", "publishable"} & set(words[max(at - 2, 0) : at]):
                return None
            return kind if after <= _VARIANTS else "maybe"
        if words[at] in ("key", "token"):
            return None
    return None


def _kind_of_word(word: str, before: str) -> Kind | None:
    if pattern(_PASSWORD).fullmatch(word):
        return None if before in _NOT_PASSWORDS and word in ("pass", "pin") else "password"
    if pattern(_SECRET).fullmatch(word):
        return None if before in _OPEN_TOKENS else "secret"
    if word in ("key", "keys"):
        return "secret" if before in _SECRET_KEYS else None if before in _OPEN_KEYS else "maybe"
    return "maybe" if word in _MAYBE else None
