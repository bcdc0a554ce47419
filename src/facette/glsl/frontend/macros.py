"""The preprocessor's macros: their definitions and their expansion."""

from typing import NamedTuple

from facette.glsl.frontend.limits import MAX_MACRO_DEPTH, MAX_TOKENS
from facette.glsl.frontend.tokens import Place, Token


class _Macro(NamedTuple):
    parameters: list[str] | None
    body: list[Token]

    def spelling(self) -> object:
        spaces = [token.follows_space for token in self.body[1:]]
        return self.parameters, [token.text for token in self.body], spaces


class Macros:
    def __init__(self, predefined: dict[str, int]) -> None:
        self.predefined = {"__LINE__": 0, "__FILE__": 0, **predefined}
        self._defined: dict[str, _Macro] = {}
        self._expanding: set[str] = set()
        self._budget = MAX_TOKENS

    def __contains__(self, name: str) -> bool:
        return name in self._defined or name in self.predefined

    def define(self, name: Token, rest: list[Token]) -> None:
        self._check_own(name)
        parameters = None
        if rest and rest[0].text == "(" and not rest[0].follows_space:
            end = next((at for at, token in enumerate(rest) if token.text == ")"), 0)
            names, commas = rest[1:end:2], rest[2:end:2]
            parameters = [token.text for token in names]
            is_list = all(t.type == "NAME" for t in names) and all(t.text == "," for t in commas)
            if not (is_list and (end == 1 or len(names) == len(commas) + 1)):
                raise name.place.error(f"{name.text}( needs names, commas between them, and a ')'")
            if len(set(parameters)) < len(parameters):
                raise name.place.error(f"two parameters of {name.text} have the same name")
            rest = rest[end + 1 :]
        macro = _Macro(parameters, rest)
        if self._defined.setdefault(name.text, macro).spelling() != macro.spelling():
            raise name.place.error(f"{name.text} is already defined otherwise; #undef it first")

    def undefine(self, name: Token) -> None:
        self._check_own(name)
        self._defined.pop(name.text, None)

    def _check_own(self, name: Token) -> None:
        if name.text in self.predefined or name.text.startswith("GL_"):
            raise name.place.error(f"the macro name {name.text} is reserved")

    def expand(
        self, tokens: list[Token], is_condition: bool = False, depth: int = 0
    ) -> list[Token]:
        """The tokens with every macro replaced. A condition also has the operator `defined`."""
        # The next token is the last. A string marks the end of the macro of that name.
        pending: list[Token | str] = list(reversed(tokens))
        result = []
        while self._peek(pending):
            token = self._take(pending)
            name = token.text if token.type == "NAME" else ""
            macro = self._defined.get(name)
            if is_condition and name == "defined":
                result.append(self._is_defined(token.place, pending))
            elif name in self.predefined:
                value = token.place.line if name == "__LINE__" else self.predefined[name]
                result.append(Token("NUMBER", str(value), token.place))
            elif macro is None or (macro.parameters is not None and self._peek(pending) != "("):
                result.append(token)
            else:
                body = self._replacement(token, macro, pending, is_condition, depth)
                self._expanding.add(name)
                pending += [name, *reversed(body)]
        return result

    def _peek(self, pending: list[Token | str]) -> str:
        """The text of the next token; empty at the end."""
        while pending:
            if isinstance(last := pending[-1], Token):
                return last.text
            self._expanding.discard(last)
            pending.pop()
        return ""

    def _take(self, pending: list[Token | str]) -> Token:
        token = pending.pop()
        assert isinstance(token, Token)
        # A macro's name that is met within its own expansion is never replaced afterwards.
        return Token("spent", token.text, token.place) if token.text in self._expanding else token

    def _is_defined(self, place: Place, pending: list[Token | str]) -> Token:
        count = 3 if self._peek(pending) == "(" else 1
        operand = [self._take(pending) for _ in range(count) if self._peek(pending)]
        types = [token.type if token.type != "symbol" else token.text for token in operand]
        if types not in (["NAME"], ["(", "NAME", ")"]):
            raise place.error("'defined' takes one name, as in defined(NAME)")
        return Token("NUMBER", str(int(operand[count // 2].text in self)), place)

    def _replacement(
        self, name: Token, macro: _Macro, pending: list[Token | str], is_condition: bool, depth: int
    ) -> list[Token]:
        arguments, place = {}, name.place
        if macro.parameters is not None:
            given, place = self._arguments(name, pending)
            if len(given) != len(macro.parameters) and (macro.parameters or given != [[]]):
                raise name.place.error(
                    f"the macro {name.text} takes {len(macro.parameters)} arguments, "
                    f"not {len(given)}"
                )
            if depth >= MAX_MACRO_DEPTH:
                raise name.place.error(f"macro calls nest more than {MAX_MACRO_DEPTH} deep")
            for parameter, tokens in zip(macro.parameters, given, strict=False):
                self._spend(len(tokens), name)
                arguments[parameter] = self.expand(tokens, is_condition, depth + 1)
        body: list[Token] = []
        for token in macro.body:
            part = arguments.get(token.text, [Token(token.type, token.text, place)])
            self._spend(len(part) or 1, name)
            body += part
        return body

    def _arguments(
        self, name: Token, pending: list[Token | str]
    ) -> tuple[list[list[Token]], Place]:
        """Those of a call, and the place of its ')', which is where `__LINE__` says it is."""
        arguments: list[list[Token]] = [[]]
        self._take(pending)
        depth = 0
        while text := self._peek(pending):
            token = self._take(pending)
            depth += (text == "(") - (text == ")")
            if depth < 0:
                return arguments, token.place
            if text == "," and depth == 0:
                arguments.append([])
            else:
                arguments[-1].append(token)
        raise name.place.error(f"this call of the macro {name.text} has no closing ')'")

    def _spend(self, count: int, name: Token) -> None:
        self._budget -= count
        if self._budget < 0:
            raise name.place.error(f"the macros expand to more than {MAX_TOKENS:,} tokens")
