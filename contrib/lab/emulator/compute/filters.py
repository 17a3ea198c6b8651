"""The `filter` parameter, in its two grammars, which cannot be mixed.

One compares: `labels.k=v AND (name:web-* OR status!=RUNNING)`, where OR binds more tightly than
AND. The other matches patterns: `name eq web-.*`, or several such terms, each in parentheses.
"""

import operator
import re
from collections import deque
from collections.abc import Callable, Collection

from ..errors import Json, invalid

Filter = Callable[[Json], bool]

_QUOTED = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"""
_TOKEN = re.compile(rf"""{_QUOTED}|[<>!]=|[^\s()=<>!:"']+|\S""")
_MATCH_TERM = re.compile(r"\s*([\w.-]+)\s+(eq|ne)\s+(.+?)\s*")
_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def parse_filter(text: str, fields: Collection[str]) -> Filter:
    """`fields` are the top-level fields that may be named."""
    try:
        if not text.strip():
            return lambda _: True
        if _MATCH_TERM.match(text.lstrip("( ")):
            return _parse_matches(text.strip(), fields)
        return _Comparisons(text, fields).parse()
    except (ValueError, re.error) as error:
        raise invalid("filter", text, f"Invalid list filter expression: {error}.") from None


def _reader(field: str, fields: Collection[str]) -> Callable[[Json], str | None]:
    names = field.split(".")
    if names[0] not in fields:
        raise ValueError(f"unknown field '{field}'")

    def read(resource: Json) -> str | None:
        value: object = resource
        for name in names:
            value = value.get(name) if isinstance(value, dict) else None
        if value is None:
            return None
        return str(value).lower() if isinstance(value, bool) else str(value)

    return read


def _unquoted(literal: str) -> str:
    return (
        re.sub(r"""\\(["'])""", r"\1", literal[1:-1]) if re.fullmatch(_QUOTED, literal) else literal
    )


def _all_of(terms: list[Filter]) -> Filter:
    return lambda resource: all(term(resource) for term in terms)


def _parse_matches(text: str, fields: Collection[str]) -> Filter:
    def term(source: str) -> Filter:
        match = _MATCH_TERM.fullmatch(source)
        if not match or re.search(r"\s", re.sub(_QUOTED, "", match[3])):
            raise ValueError(f"'{source}' is not FIELD eq|ne PATTERN")
        read, pattern = _reader(match[1], fields), re.compile(_unquoted(match[3]))
        wanted = match[2] == "eq"
        return lambda resource: bool(pattern.fullmatch(read(resource) or "")) == wanted

    if not (text.startswith("(") and text.endswith(")")):
        return term(text)
    return _all_of([term(each) for each in re.split(r"\)\s*\((?=[\w.-]+\s)", text[1:-1])])


class _Comparisons:
    def __init__(self, text: str, fields: Collection[str]) -> None:
        self._tokens = deque(_TOKEN.findall(text))
        self._fields = fields

    def parse(self) -> Filter:
        result = self._conjunction()
        if self._tokens:
            raise ValueError("a parenthesis is closed that was not opened")
        return result

    def _take(self, token: str) -> bool:
        return bool(self._tokens and self._tokens[0] == token and self._tokens.popleft())

    def _next(self) -> str:
        if not self._tokens:
            raise ValueError("it ends too early")
        return str(self._tokens.popleft())

    def _conjunction(self) -> Filter:
        terms = [self._disjunction()]
        while self._tokens and self._tokens[0] != ")":
            self._take("AND")
            terms.append(self._disjunction())
        return _all_of(terms)

    def _disjunction(self) -> Filter:
        terms = [self._term()]
        while self._take("OR"):
            terms.append(self._term())
        return lambda resource: any(term(resource) for term in terms)

    def _term(self) -> Filter:
        if self._take("("):
            inner = self._conjunction()
            self._next()  # A conjunction ends only at a closing parenthesis.
            return inner
        read, sign, literal = _reader(self._next(), self._fields), self._next(), self._next()
        if literal in "()=<>!:\"'":
            raise ValueError(f"'{literal}' is not a value")
        test = _test(sign, _unquoted(literal))
        return lambda resource: sign == "!=" if (value := read(resource)) is None else test(value)


def _test(sign: str, literal: str) -> Callable[[str], bool]:
    if sign in ("=", "!=", ":"):
        pattern = re.compile(".*".join(map(re.escape, literal.split("*"))), re.DOTALL)
        return lambda value: bool(pattern.fullmatch(value)) != (sign == "!=")
    if sign not in _ORDERINGS:
        raise ValueError(f"'{sign}' is not a comparison")
    compare = _ORDERINGS[sign]
    return lambda value: bool(
        compare(int(value), int(literal))
        if value.isdecimal() and literal.isdecimal()
        else compare(value, literal)
    )
