"""The words and short phrases of a note that could name a region."""

import re
import unicodedata
from collections.abc import Iterator

_HAN = "\u3400-\u9fff"
_KANA = "\u3040-\u30ff"
_NOISE = re.compile(
    r"(?:```|~~~)[\s\S]*?(?:```|~~~|\Z)|\]\([^)\n]{0,500}\)|<[^<>\n]{1,300}>|\{\{[^{}\n]{0,200}\}\}"
    r"|(?<!\S)\S{0,200}(?:://|@|\\)\S*|\[redacted\]"
)
# Letters, and the vowel signs of Indic and Thai scripts, which `\w` leaves out.
_LETTER = rf"(?:[^\W_{_HAN}{_KANA}]|[\u0900-\u0963\u0980-\u0e4e])"
_WORD = re.compile(rf"{_LETTER}+(?:[.'’]{_LETTER}+)*(?:\+\+|#)?")
_UNSPACED = re.compile(f"[{_HAN}]{{2,}}|[\u30a1-\u30fa\u30fc]{{3,16}}")
_HAN_PARTICLES = re.compile("[的了是在和与與或及这這那个個我你们們也就都不一]")

COMMON_WORDS = frozenset(
    """
    a about above add added adding after again against all allow allows already also always am an and another
    any are aren't around as at available based be because been before being below best better between both
    but by can can't cannot change com come could create current did didn't different do does doesn't doing
    don't done down during e.g each easy either else etc even ever every example examples few find first
    following for found from get gets getting give given go going good got had has have having he help her
    here here's his how however i i'd i'll i'm i've i.e if in information inside instead into is isn't it
    it's its just keep know last learned let let's like list look lot made make makes making many may md me
    might more most much must my name need needed needs never new next no not note notes now of off often on
    once one only or other others our out over overview own part per possible put rather really run running
    same say see set several she should show simple since so some something specific still such sure take
    than that that's the their them then there there's these they thing things this those though three
    through til time to today too try two under until up upon us use used useful uses using very via vs want
    was way ways we we'll we're well were what when where whether which while who why will with within
    without won't work working works would yes yet you you'll you're your
    aber als auch auf aus bei das dass dem den der des die ein eine einen einer es für ich im ist kann man mit
    nicht oder sich sie sind und von wenn werden wie wir wird zu zum zur
    al au aux avec ce como con da dans de del du el em en est et il la las le les lo los na não os ou para pas
    per por pour que qui se sur um uma un una une vous
    для если из или как на не от по при то что это
    그리고 대한 또는 위해 있는 있다 있습니다 한다 합니다
    使用 可以 如果 需要 通过 进行 如何 什么 場合
    """.split()  # noqa: SIM905
)


def terms(text: str) -> dict[str, str]:
    """Each candidate in a text, as {folded form: the form as written}."""
    text = _NOISE.sub("\n", unicodedata.normalize("NFC", text))
    found = {fold(term): term for term in _spaced_terms(text)}
    if not text.isascii():
        found.update((term, term) for term in _unspaced_terms(text) if term not in COMMON_WORDS)
    return found


def fold(term: str) -> str:
    """One spelling for a term's cases and its plain plural."""
    term = term.lower()
    return term[:-1] if len(term) > 3 and term[-1] == "s" and term[-2] not in "sui" else term


def _spaced_terms(text: str) -> Iterator[str]:
    previous, previous_end = "", -2
    for match in _WORD.finditer(text):
        word = match[0]
        if not _could_name(word):
            continue
        yield word
        if match.start() == previous_end + 1 and text[previous_end] in " -":
            yield previous + text[previous_end] + word
        previous, previous_end = word, match.end()


def _could_name(word: str) -> bool:
    if not 2 <= len(word) <= 20 or word.lower().replace("’", "'") in COMMON_WORDS:
        return word == "Go"
    # `S3` and `k8s` are names; numbers, hashes and generated passwords are not.
    return word.isalpha() or (not word[0].isdigit() and sum(map(str.isdigit, word)) <= (len(word) <= 6) * 2)


def _unspaced_terms(text: str) -> Iterator[str]:
    """Chinese and Japanese have no spaces, so every short run of characters is a candidate."""
    for run in _UNSPACED.findall(text):
        if run[0] < "\u3400":
            yield run
            continue
        for piece in _HAN_PARTICLES.split(run):
            for size in (2, 3, 4):
                yield from (piece[start : start + size] for start in range(len(piece) - size + 1))
