"""A short request or correction of the person's, such as what they typed on refusing a call."""

import re
from collections.abc import Iterator, Sequence

from afterword.hosts.transcripts.turn import Turn
from afterword.learn.recurrences.commands import name_of, workers_of
from afterword.learn.recurrences.requests import (
    content,
    is_about_now,
    is_forbidding,
    is_imperative,
    is_objection,
    is_standing,
    overlap,
    requests_in,
)
from afterword.learn.recurrences.stretch import Stretch
from afterword.learn.recurrences.wording import Wording, as_said, worded
from afterword.store.incidents import Incident
from afterword.text.patterns import lazy_pattern
from afterword.text.plain import digest

_LONGEST_PROMPT = 500
_POINTS = lazy_pattern(
    r"(?i)\b(?:this|that|these|those|it|them|here|yet|now|above|anything)\b|\d|https?:|\S/\S|これ|今回"
    r"|这次|이번|(?:dieses|eine) Mal|diesmal|esta vez|cette fois|それ"
    r"|这个|那个|이거|그거|^\W"
)
# When to do these is the person's to say.
_OUTWARD = lazy_pattern(
    r"(?i)\b(?:commit|push|pull|merg|rebas|branch|stash|deploy|releas|publish|revert|reset|gh|glab"
    r"|prs?\b|mrs?\b"
    r"|ssh|curl|kubectl|terraform|send|repl[yi]|respond|delet|remov|drop|restart|kill)"
)
_REPAIRS = lazy_pattern(
    r"(?i)^(?:fix|address|resolve|arregla|corrig|behebe|исправ)|\b(?:fail|error|conflict|broken|fehler|ошибк)"
    r"|修正|直して|エラー|修复|报错|错误|수정|에러|오류"
)
_SHIPS = lazy_pattern(
    r"(?i)(?:commit|push|pull|merge|rebase|deploy|release|publish)\b(?! messages?)"
    r"|.*(?:コミット|プッシュ|マージ|提交|推送|合并|커밋|푸시|머지|коммит|запуш)(?!メッセージ|信息| 메시지)"
)
# What goes along with a change, and is easily left out. Asking for one is the same wish in any words.
COMPANIONS = {
    "tests": r"\b(?:tests?|specs?|pruebas?|testes?|тест\w*)\b|テスト|测试|테스트",
    "documents": r"\b(?:docs?|do[ck]umenta\w+|doku|readme|документац\w+)\b|ドキュメント|文档|문서",
    "translations": r"\b(?:translat|übersetzung|traduc|traduç|i18n|перевод)|翻訳|翻译|번역",
}
_SUPPLIES = lazy_pattern(
    r"(?i)^(?:add|write|update|include|forgot)\b(?!.*\bplan)|\b(?:missing|fehl(?:en|t)|vergessen"
    r"|denk an|schreib|ergänz|aktualisier|hinzu|falta|añade|agrega|escribe|actualiza"
    r"|atualiz|adicion|ajoute|добав|обнов)"
    r"|追加|書いて|更新|补|加|写|추가|작성|업데이트"
)
_FINISHES = lazy_pattern(
    r"(?i)(?:document|bump|(?:re)?generate|mirror|sync|translate|simplify|clean|cover|format|verify)\b"
    r"|(?:add|write|update|include|remove)\b.*\b(?:changelog|comment|docstring|log|type|version|migration"
    r"|example|stor(?:y|ie)|schema|snapshot)s?\b"
)
_NAMES_ONE_THING = lazy_pattern(
    r"(?i)(?:use|keep|follow)\b(?!.*(?:\b(?:always|instead|every|each)\b|, not )).* the "
)
_SOME_WORDS, _SAME_WORDS = 0.45, 0.6
REFUSAL, AFTER_CHANGE = "on refusing a call", "after a change"
_EDITED, _OUTWARD_WORK = "edit", "outward"


def find(stretch: Stretch, position: int) -> Iterator[Incident]:
    """Each request of a short prompt. `grouping` gives those that mean the same one key."""
    said = stretch.typed(position)
    if not 0 < len(said) <= _LONGEST_PROMPT:
        return
    occasion = _occasion(stretch.calls_before(position))
    response = _response(list(stretch.calls_after(position)))
    for sentence, request in requests_in(said, is_reason=occasion == REFUSAL):
        is_follow_up = occasion and response == _EDITED and not is_standing(request)
        wish = _companion(request) if is_follow_up else ""
        yield Incident(
            kind="words",
            # A digest, since later requests share the key and these words may be forgotten.
            key=wish or digest(str(is_forbidding(request)), *content(request)),
            turn=stretch.turns[position].number,
            subject=request,
            detail=sentence,
            example=occasion,
            fix=response,
        )


def word(incidents: Sequence[Incident]) -> Wording | None:
    """The person's own words, where they say how to work, or keep asking for the same thing with a change."""
    if len(incidents) < 2:
        return None
    general = [each for each in incidents if not (_POINTS.search(each.subject) or is_about_now(each.subject))]
    general.sort(key=lambda each: (is_objection(each.subject), -_typicality(each, incidents)))
    if said := next((each.subject for each in general if _is_rule(each, incidents)), ""):
        title = f"The user keeps objecting: “{said}?”" if is_objection(said) else said[0].upper() + said[1:]
    elif said := next((each.subject for each in general[:1] if _is_habit(each, incidents)), ""):
        title = f"With each change, without being asked: {re.sub('^forgot', 'remember', said)}"
    elif said := next((each.subject for each in general if _is_detailed(each, incidents)), ""):
        title = f"The user keeps having to say: “{said}”"
    else:
        return None
    closest = sorted(incidents, key=lambda each: -overlap(said, each.subject))
    return worded(title, details=[as_said(each.detail for each in closest)])


def _is_rule(said: Incident, incidents: Sequence[Incident]) -> bool:
    """Whether it says how to work, and the person said so again, or stopped the agent to say it."""
    if not is_standing(said.subject) or is_errand(said.subject):
        return False
    if _NAMES_ONE_THING.match(said.subject) and sum(1 + bool(each.fix) for each in incidents) < 3:
        return False  # said twice, and nothing came of it
    is_often = len(incidents) > 2 and not said.subject.endswith("first")
    return any(
        overlap(said.subject, other.subject) >= (_SOME_WORDS if is_standing(other.subject) else _SAME_WORDS)
        and (is_standing(other.subject) or REFUSAL in (said.example, other.example) or is_often)
        for other in incidents
        if other is not said
    )


def _is_habit(said: Incident, incidents: Sequence[Incident]) -> bool:
    """Whether it is local work that the person keeps asking for once the agent has made a change."""
    follow_ups = [each for each in incidents if each.example and each.fix == _EDITED]
    if wish := _companion(said.subject):
        return sum(_companion(each.subject) == wish for each in follow_ups) > 1
    alike = [each for each in follow_ups if len({*content(each.subject)} & {*content(said.subject)}) > 1]
    return len(alike) > 1 and bool(_FINISHES.match(said.subject))


def _companion(request: str) -> str:
    """What it asks to have supplied along with a change, if anything."""
    is_wish = _SUPPLIES.search(request) and not is_errand(request)
    return next(
        (name for name, words in COMPANIONS.items() if is_wish and re.search(f"(?i){words}", request)), ""
    )


def _is_detailed(said: Incident, incidents: Sequence[Incident]) -> bool:
    """Whether three sessions share more of it than the name of a task."""
    words, needed = set(content(said.subject)), 4 if said.subject.isascii() else 9
    sharing = sum(len(words & {*content(each.subject)}) >= needed for each in incidents)
    is_outward = 2 * sum(each.fix == _OUTWARD_WORK for each in incidents) > len(incidents)
    return (
        sharing > 2
        and (said.subject.isascii() or not is_outward)
        and is_imperative(said.subject)
        and not is_errand(said.subject)
    )


def is_errand(request: str) -> bool:
    """Whether it asks for a repair, or for a step whose time is the person's to choose."""
    return not is_forbidding(request) and bool(_REPAIRS.search(request) or _SHIPS.match(request))


def _occasion(before: Sequence[Turn]) -> str:
    """What the person was answering."""
    if before and before[-1].refused:
        return REFUSAL
    return AFTER_CHANGE if any(turn.action == "edit" for turn in before) else ""


def _response(calls: Sequence[Turn]) -> str:
    """What the request led to: something that others would see, or an edit."""
    names = [name_of(part) for turn in calls if turn.action == "shell" for part in workers_of(turn.command)]
    if any(map(_OUTWARD.search, names)):
        return _OUTWARD_WORK
    return _EDITED if any(turn.action == "edit" for turn in calls) else ""


def _typicality(incident: Incident, incidents: Sequence[Incident]) -> float:
    """The mean number of the requests that have each of its words."""
    words, others = content(incident.subject), [content(other.subject) for other in incidents]
    return (
        sum(word in other for word in words for other in others) / max(len(words), 1)
        - len(incident.subject) / 500
    )
