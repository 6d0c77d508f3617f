"""Passwords on command lines, where only the program says what a short flag means."""

from collections.abc import Iterator

from afterword.text.secrets.values import QUOTED_OR_BARE, Span, is_password, matches, pattern, word_span

_PAIR = r"(?:-[a-zA-Z]{0,4}[uU] ?|--(?:proxy-)?user[ =]|-a |--auth[ =])"
_FLAGS = {
    "curl|https?|xh": _PAIR,
    "mysql[a-z]*|mariadb[a-z-]*|7za?|rar|unrar": "-p",
    r"sshpass": r"-p ?",
    r"(?:docker|podman|buildah|skopeo|oras|helm registry|az|oc|cf) login|mongo[a-z]*|cqlsh": r"-p[ =]",
    r"redis-cli|valkey-cli|keydb-cli": r"-a ",
    r"sqlcmd|bcp|ipmitool|mosquitto_[ps]ub|zip|unzip": r"-P ?",
    r"ldap[a-z]+|security add-[a-z]+-password": r"-w ",
    r"ssh-keygen": r"-[NP] ",
    r"openssl": r"(?:-k |-pass(?:in|out|word)? (?=pass:))",
    r"snmp[a-z]+": r"-[AXc] ",
    r"smbclient|rpcclient|lftp": r"(?:-[Uu] ?|--user[ =])",
    r"htpasswd(?= -[a-zA-Z]*b)|rabbitmqctl (?:add_user|change_password)": r"(?=[^\s-]\S*+\s*$)",
    r"sqlplus|expdp|impdp|rman": r"(?=\w+/)",
}
"""For some programs, what stands before the word that holds the password."""
_USER_FIRST = r"(?:curl|http|xh|openssl)|(smb|rpc|lftp|sqlplus|expdp|impdp|rman)"
_REST_OF_COMMAND = r"""(?:[^\n|;&"'\\]|\\\r?\n|\\(?!n)|"[^"\n]{0,500}+"|'[^'\n]{0,500}+'|["'])*+"""
_READS_PASSWORD = (
    r"[^\n|]{0,200}?(?:--password-stdin|--with-token|--passphrase-fd|sudo -S|chpasswd|passwd --stdin|kinit"
    r"|cryptsetup|secret (?:set|put|create))"
)


def find(text: str, lower: str) -> Iterator[Span]:
    """Each command line is read once."""
    programs = "|".join(f"({names})" for names in _FLAGS)
    for line in matches(
        rf"(?:(?<![\w.-])|(?<=\\n))(?=[7a-z]{{2,14}}+[ _-])(?:{programs})(?= ){_REST_OF_COMMAND}", text
    ):
        which = line.lastindex or 1
        flag = list(_FLAGS.values())[which - 1]
        for word in pattern(rf"(?<=\s){flag}{QUOTED_OR_BARE}").finditer(text, line.end(which), line.end()):
            if span := _password_in(text, word_span(word), line[which], word[0]):
                yield span
    if "|" in text:
        for piped in matches(
            rf"(?:echo(?: -n)?|printf(?: '%s')?) {QUOTED_OR_BARE} ?\|{_READS_PASSWORD}", text
        ):
            if is_password(text[slice(*word_span(piped))].rpartition(":")[2]):
                yield word_span(piped)


def _password_in(text: str, word: Span, program: str, flag: str) -> Span | None:
    start, end = word
    if (paired := pattern(_USER_FIRST).match(program)) and not flag.startswith("-k"):
        user = pattern(r"[^%,/]*[%,/]" if paired[1] else "[^:]*:").match(text, start, end)
        if user is None:
            return None
        # An API key often stands for the user, with no password or a dummy.
        is_key = user.end() - start > 20 and end - user.end() < 2
        start, end = (start, user.end() - 1) if is_key else (user.end(), end)
    value = text[start:end]
    is_other = pattern(r"-|[\d.:]{1,5}$|\d+:\d+$|public$").match(value)
    return (start, end) if is_password(value) and not is_other else None
