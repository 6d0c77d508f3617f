"""Credentials that their issuers gave a shape of their own."""

from collections.abc import Iterator

from afterword.text.secrets.values import Span, matches, pattern

_SHAPES = (
    r"gh[pousr]_[A-Za-z0-9]{20,}",
    r"github_pat_\w{20,}",
    r"gl(?:pat|rt|dt|ptt|cbt|oas|ft|imt|agent|soat)-[\w.-]{16,}",
    r"GR1348941[\w-]{20,}",
    r"sk-(?:ant|proj|svcacct|admin|or|lf|None)-[\w-]{16,}",
    r"sk-[A-Za-z0-9]{20,}",
    r"[sr]k_(?:live|test|prod)_[A-Za-z0-9]{16,}",
    r"whsec_[A-Za-z0-9+/=]{20,}",
    r"(?:xox[abcdeoprs]|xapp)-[A-Za-z0-9-]{10,}",
    r"hooks\.slack\.com/(?:services|workflows|triggers)/[\w/]{20,}",
    r"discord(?:app)?\.com/api/webhooks/[\w/-]{30,}",
    r"(?:webhook\.office\.com/webhookb2|outlook\.office\.com/webhook|hooks\.zapier\.com/hooks)/[\w/@-]{16,}",
    r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}(?:[,:\t ][A-Za-z0-9+/]{40}(?![\w+/]))?",
    r"(?:ABSK|IQoJb3JpZ2lu|FwoGZXIvYXdz)[A-Za-z0-9+/=]{40,}",
    r"LTAI[A-Za-z0-9]{16,}",
    r"AIza[\w-]{30,}",
    r"(?:ya29\.|GOCSPX-|1//0)[\w.-]{20,}",
    r"AAAA[\w-]{7}:APA91b[\w-]{60,}",
    r"[\w~.]{3}\dQ~[\w~.-]{31,}",  # Microsoft Entra
    r"(?:hf|npm|gsk|ntn|r8|sbp|do[opr]_v1|shp(?:at|ss|ca|pa)|lin_api|secret|rubygems|sk|phx|pul|rnd|nfp|bkua"
    r"|sq[upa]|pcsk|fw|tvly|sntryu|napi|api_org|jina|hcaik|vc[pk])[_-][A-Za-z0-9]{28,}",
    r"(?:xai|pplx|nvapi|tskey-[a-z]{3,8}|xkeysib|PMAK|tvly-dev|sk-or-v1)-[\w-]{30,}",
    r"(?:glsa|glc|sntrys|pscale_(?:tkn|pw|oauth)|figd|lsv2_(?:pt|sk)|sb_secret|CCIPAT|fo1|fm[12]|dckr_oat)_[\w+/=.-]{24,}",
    r"ops_eyJ[\w+/=-]{30,}",
    r"pypi-AgE[\w-]{30,}",
    r"(?:dckr_pat_|hv[sbr]\.|ATATT|ATCTT|ATBB|HRKU-|NRAK-|CFPAT-|AKCp|cmVmdGtuO|sq0(?:atp|csp)-)[\w=-]{22,}",
    r"dp\.(?:pt|st|ct|sa)\.[\w.-]{30,}",
    r"dapi[0-9a-f]{32}",
    r"(?:key-|SK)[0-9a-f]{32}(?![0-9a-f])|[0-9a-f]{32}-us\d\d?",
    r"pat-(?:na|eu)\d-[0-9a-f-]{36}|pat[A-Za-z0-9]{14}\.[0-9a-f]{64}",
    r"[A-Za-z0-9]{14}\.atlasv1\.[\w=-]{40,}",
    r"oy2[a-z0-9]{43}|EAA[A-Z][A-Za-z0-9]{80,}|sl\.[\w-]{100,}|sk\.eyJ[\w.-]{40,}",
    r"(?:bot)?\d{8,10}:[\w-]{35}(?![\w-])",  # Telegram
    r"[MNO][A-Za-z0-9]{23,27}\.[\w-]{6}\.[\w-]{27,}",  # Discord
    r"SG\.[\w-]{16,80}\.[\w-]{16,}",
    r"AGE-SECRET-KEY-1[A-Z0-9]{40,}",
    r"eyJ[\w-]{8,2000}+\.[\w-]{8,20000}+\.[\w-]*",
    r"afw_[\w-]{30,}",  # our own team tokens
)
# Also after a JSON, URL or terminal escape, whose last letter would otherwise hide the word boundary.
_BOUNDARY = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=\\u[0-9a-f]{4})|(?<=%[0-9A-F]{2})|(?<=[\[\d]m))"
_ANY_SHAPE = f"{_BOUNDARY}(?:{'|'.join(_SHAPES)})"
_BLANK = r"(?i)x{12}|[_-]your[_-]"


def find(text: str, lower: str) -> Iterator[Span]:
    """Only long words are searched, which is several times quicker."""
    for word in matches(
        r"(?<![\w.+/=:~@,-])[\w.+/=:~@,-]{15,}+(?:[\t ][A-Za-z0-9+/]{40})?[\w.+/=:~@,-]*+", text
    ):
        for found in pattern(_ANY_SHAPE).finditer(text, *word.span()):
            if not pattern(_BLANK).search(found[0]):
                yield found.span()
