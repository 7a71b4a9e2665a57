"""Random expressions and statements, which seldom raise on an ordinary row."""

from __future__ import annotations

import re
from random import Random

from inputs import WORDS

# The expressions at hand, by their type.
Scope = dict[str, list[str]]

SCALARS = ["int", "int", "float", "float", "str", "bool", "maybe"]

# <type> is an expression of that type, and <a|b> one of those texts.
_RULES = {
    "int": """
        (<int> <+|-|+|*> <int>); (<int> <//|%> <3|-7|10>); (<int> <//|%> (abs(<int>) + 1)); (<int> <&|^> <int>)
        (<int> | <int>); (<int> >> <0|3|70>); (<int> << <0|1|9>); (<-|+|~><int>); (<int> % 9) ** <0|2|3>; abs(<int>)
        <min|max>(<int>, <int>); max((<int>, <int>, <int>)); len(<str>); len(<words>); <int|round>(<float>)
        math.<floor|ceil|trunc>(<float>); round(<int>, <-1|2>); int(<bool>); (<bool> + <int>); int(str(<int>))
        <str>.<find|count>(<str>); divmod(<int>, <4|-3>)[<0|1>]; (<int> <and|or> <int>); (<int>, <str>)[<0|-2>]
        {"a": <int>, "paid": <int>}.get(<str>, <int>); (<int> if <bool> else <int>)
    """,
    "float": """
        (<float> <+|-|*> <float>); (<float> * <float> + <float>); (<float> <+|-|*> <int>); (<int> / <3|-7|10>)
        (<int> / (abs(<int>) + 1)); (<float> </|//|%> <2.5|-0.3|7>); (<float> / (abs(<float>) + 0.5)); (-<float>)
        <abs|math.fabs>(<float>); <min|max>(<float>, <float>); <min|max>(<float>, <int>); min([<float>, <float>, 0])
        round(<float>, <0|1|2|-1>); float(<int>); float(str(<float>)); <math.sqrt|root>(abs(<float>))
        math.copysign(<float>, <float>); math.fmod(<float>, <3|-0.7>); divmod(<float>, 1.5)[<0|1>]; (<maybe> or <float>)
        (<float> if <bool> else <float>)
    """,
    "str": """
        (<str> + <str>); <str>.<lower|upper|strip|lstrip|rstrip>(); <str>.<strip|lstrip|rstrip>(<str>); str.lower(<str>)
        <str>[<1:|:2|-3:|1:-1|:>]; <str>[<int> % 4 :]; (<str> + "z")[<0|-1>]; <str>.replace(<'a'|','|''>, <'-'|''>)
        <str>.<removeprefix|removesuffix>(<str>); <str>.<partition|rpartition>(<','|':'|' '>)[<0|1|2>]; str(<int>)
        str(<float>); str(<maybe>); str(<bool>); <'-'|''>.join(<words>); <words>[<0|-1>]; <min|max>(<str>, <str>)
        (<str> * (<int> % 3)); (<str> or <str>); (<str> if <bool> else <str>); f'<name>:<name>'
    """,
    "bool": """
        (<int> <COMPARE> <int>); (<float> <COMPARE> <float>); (<int> <COMPARE> <float>); (<str> <COMPARE> <str>)
        (<int> <COMPARE> <int> <COMPARE> <float>); ((<int>, <str>) <COMPARE> (<int>, <str>)); (<maybe> == <float>)
        (<maybe> <is|is not> None); (<bool> <is|is not> <True|False>); (not <bool>); (not <str>); bool(<float>)
        (<bool> <and|or> <bool>); (<str> <in|not in> <str>); (<str> <in|not in> <words>); (<int> in (1, 2.0, <int>))
        (<str> <in|not in> {"paid", "a", ""}); <str>.<startswith|endswith>(<str>); <str>.startswith(("p", <str>))
        <str>.<isdigit|isalpha|isalnum|isspace>(); math.<isnan|isinf|isfinite>(<float>); isinstance(<maybe>, float)
        isinstance(<float>, (int, str)); ([<float>] == [<float>])
    """,
    "maybe": "(<float> if <bool> else None); (<maybe> and <float>); {'a': <float>}.get(<str>)",
    "words": """
        <str>.<split|rsplit>(<','|' '|'a'>); <str>.<split|rsplit>(",", 1); (<str> + " z").split(); [<str>, <str>]
        (<str>, <str>, "a"); <list|tuple>(<words>); <words>[:2]
    """,
}
RULES = {kind: re.split(r"; |\n +", text.strip()) for kind, text in _RULES.items()}
_LITERALS = {
    "int": ["0", "1", "2", "(-3)", "10", "60 * 1000", "255"],
    "float": ["0.0", "(-0.0)", "0.1", "1.5", "(-2.25)", "1e3", "math.pi"],
    "str": list(map(repr, WORDS)),
    "bool": ["True", "False"],
    "maybe": ["None", "2.5"],
    "words": ["('a', 'paid')", "['42']"],
}
_HOLE = re.compile(r"<([^<> ][^<>]*)>")

# Each gives a number, and is just outside the subset.
OUTSIDE = [
    "sum([<float>, <float>, <float>])",
    "abs(<float>) ** 0.5",
    "math.<sin|atan|tanh>(<float>)",
    "len('%s' % <int>)",
    "len('{}'.format(<float>))",
    "len(f'{1.5:.3f}')",
    "len(<str>.<title|casefold>())",
    "len(<str>[::-1])",
    "len([w for w in <words> if w])",
    "len(<list|tuple>(<words>) + <[]|()>)",
    "len({<int>, <int>})",
    "sorted([<int>, <int>])[0]",
    "max(<int>, <int>, key=abs)",
    "int('ff', 16)",
    "{1: <int>}[1]",
    "(w := <int>)",
    "(lambda: 1)()",
    "(<int> + 2**64 // 7)",
]


class Writer:
    def __init__(self, rng: Random) -> None:
        self.rng, self._locals = rng, 0

    def expression(self, kind: str, scope: Scope, depth: int = 2) -> str:
        rng = self.rng
        if kind in ("key", "time"):
            return rng.choice(scope[kind])
        if depth > 0 and rng.random() < 0.75:
            return self.fill(rng.choice(RULES[kind]), scope, depth - 1)
        at_hand = scope.get(kind)
        leaf = rng.choice(at_hand if at_hand and rng.random() < 0.85 else _LITERALS[kind])
        return f"({leaf})" if " " in leaf else self.fill(leaf, scope, 0)

    def fill(self, template: str, scope: Scope, depth: int = 1) -> str:
        def filled(hole: re.Match[str]) -> str:
            text = hole[1]
            if text == "COMPARE":
                return self.rng.choice(["==", "!=", "<", "<=", ">", ">="])
            if text == "name":
                names = [each for kind in SCALARS for each in scope.get(kind, ()) if not set(each) & set("'<")]
                return "{" + self.rng.choice(names or ["1"]) + "}"
            return self.expression(text, scope, depth) if text in RULES else self.rng.choice(text.split("|"))

        return _HOLE.sub(filled, template)

    def statements(self, scope: Scope, count: int) -> list[str]:
        """They add the variables that they set to the scope."""
        return [line for _ in range(count) for line in self._statement(scope)]

    def _statement(self, scope: Scope) -> list[str]:
        self._locals += 1
        kind, number = self.rng.choice(SCALARS), self.rng.choice(["int", "float"])
        forms = [
            (kind, "@ = <KIND>"),
            (kind, "<@: object|_ = @> = <KIND>"),
            (kind, "_, [@, _] = <int>, (<KIND>, <str>)"),
            (kind, "if <bool>:\n    @ = <KIND>\nelif <maybe>:\n    @ = <KIND>\nelse:\n    @ = <KIND>"),
            (kind, "box = [<KIND>, 0]\nsame = box\nsame[0], box[1] = <KIND>, box[0]\n@ = box[<0|1>]"),
            (kind, "box = dict(a=<KIND>)\nother = <box|box.copy()|dict(box)>\nother['a'] = <KIND>\n@ = box['a']"),
            (number, "@ = <KIND>\n@ <+|-|*>= <KIND>"),
            (number, "@ = 0\nfor n in <range(3)|(1, 5)>:\n    @ += n * <KIND>"),
            ("int", "@ = 0\nfor w in <words>:\n    if w == <str>:\n        <break|continue>\n    @ += len(w)"),
            (number, "try:\n    @ = KIND(<str> if <int> % 9 == 0 else <int>)\nexcept ValueError:\n    @ = <KIND>"),
            (number, "@ = <KIND>\nassert @ == @, 'not a number'"),
            (number, "@ = <KIND>\nif abs(@) >= 1e18:\n    raise ValueError('too large: %r' % @)"),
        ]
        kind, form = self.rng.choice(forms[:4] if scope.get("pure") else forms)
        name = f"v{self._locals}"
        lines = self.fill(form.replace("KIND", kind).replace("@", name), scope, 2).split("\n")
        scope[kind] = [*scope.get(kind, ()), name, name]
        return lines


def merged(*scopes: Scope) -> Scope:
    kinds = dict.fromkeys(kind for scope in scopes for kind in scope)
    return {kind: [each for scope in scopes for each in scope.get(kind, ())] for kind in kinds}


def indented(lines: list[str]) -> list[str]:
    return [f"    {line}" for line in lines]
