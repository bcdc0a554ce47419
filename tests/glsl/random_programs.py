"""Seeded GLSL ES 3.00 fragment shaders whose every result is defined, and exact on any device.

Floats stay small multiples of a quarter, so no rounding and no order of summing can show. Side
effects happen only where GLSL fixes their order. A checksum sees every variable as it dies.
"""

import random
from contextlib import contextmanager

HEAD = """#version 300 es
precision highp float;
precision highp int;
struct Inner { float f; ivec2 n; int few[3]; };
struct Outer { bool b; Inner inner; vec3 v; };
const int TABLE[6] = int[](3, -1, 4, -1, 5, 9);
out uvec4 result;
uint checksum = 0u;
void see(uint x) { checksum = checksum * 31u + x; }
void see(int x) { see(uint(x)); }
void see(bool x) { see(uint(x)); }
void see(float x) { see(int(x * 4.0)); }
void see(ivec2 x) { see(x.x); see(x.y); }
void see(vec3 x) { for (int i = 0; i < 3; i++) see(x[i]); }
void see(mat2 x) { see(vec3(x)); see(x[1].y); }
void see(int x[3]) { see(x[0] + 2 * x[1] - x[2]); }
void see(int x[12]) { for (int i = 0; i < x.length(); i++) see(x[i]); }
void see(Inner x) { see(x.f); see(x.n); see(x.few); }
void see(Inner x[4]) { for (int i = 0; i < 4; i++) see(x[i]); }
void see(Outer x) { see(x.b); see(x.inner); see(x.v); }
#define Q(x) (floor(clamp(x, -16.0, 16.0) * 4.0) * 0.25)
mat2 tame(mat2 m) { return mat2(Q(m[0]), Q(m[1])); }
"""
# <type> is an expression of that type, and <#n> an index below n.
FORMS = {
    "int": [
        "(<int> + <int>)", "(<int> - <int> * <int>)", "(<int> / 7)",
        "((<int> & 255) % ((<int> & 7) + 1))", "(<int> >> 3 ^ <int> << <#9>)", "-(<int>)",
        "~<int>", "int(<float>)", "int(<uint>)", "min(<int>, <int>)", "clamp(<int>, -9, 9)",
        "TABLE[<#6>]", "<ivec2>[<#2>]", "sign(<int>)", "(<int> | <int> & <int>)",
    ],
    "uint": [
        "(<uint> * <uint> + 7u)", "(<uint> >> <#9>)", "(<uint> / (<uint> | 1u))", "uint(<int>)",
    ],
    "bool": [
        "(<int> < <int>)", "(<float> >= <float>)", "(<uint> > <uint>)", "!<bool>",
        "(<bool> || <bool> && <bool>)", "(<bool> ^^ <bool>)", "(<ivec2> != <ivec2>)",
        "(<Inner> == <Inner>)", "any(lessThan(<vec3>, <vec3>))", "((<int> & 1) == 0)",
    ],
    "float": [
        "Q(<float> + <float> * <float>)", "Q(<float> / 2.0 - <float>)", "float(<int> & 15)",
        "Q(dot(<vec3>, <vec3>))", "abs(<float>)", "step(<float>, <float>)", "<vec3>[<#3>]",
        "Q(determinant(<mat2>))", "fract(<float>)", "<mat2>[<#2>].y",
    ],
    "ivec2": ["ivec2(<int>, <int>)", "(<ivec2> * <int>)", "<ivec2>.yx", "ivec2(<vec3>)"],
    "vec3": [
        "vec3(<float>, <float>, 1)", "vec3(<float>, <vec3>.zx)",
        "Q(cross(<vec3>, <vec3>))", "Q(<vec3> * <float> - <vec3>)",
        "Q(vec3(<mat2> * <vec3>.xy, 1))", "Q(vec3(1, <vec3>.yz * <mat2>))", "max(<vec3>, <float>)",
    ],
    "mat2": [
        "mat2(<vec3>, <float>)", "tame(<mat2> * <mat2>)", "transpose(<mat2>)", "mat2(<float>)",
    ],
    "int[3]": ["int[](<int>, <int>, <int>)"],
    "int[12]": ["int[12](" + ", ".join(["<int>", "1", "-2"] * 4) + ")"],
    "Inner": ["Inner(<float>, <ivec2>, <int[3]>)"],
    "Inner[4]": ["Inner[](<Inner>, <Inner>, <Inner>, <Inner>)"],
    "Outer": ["Outer(<bool>, <Inner>, <vec3>)"],
}  # fmt: skip
PARTS = {
    "ivec2": {".y": "int", "[<#2>]": "int", ".yx": "ivec2"},
    "vec3": {".z": "float", "[<#3>]": "float", ".zxy": "vec3"},
    "mat2": {"[<#2>][<#2>]": "float", "[1].x": "float"},
    "int[3]": {"[<#3>]": "int", "[2]": "int"},
    "int[12]": {"[<#12>]": "int", "[7]": "int"},
    "Inner": {".f": "float", ".n": "ivec2", ".few": "int[3]"},
    "Inner[4]": {"[<#4>]": "Inner"},
    "Outer": {".b": "bool", ".inner": "Inner", ".v": "vec3"},
}
LITERALS = {
    "int": ["0", "1", "5", "(-3)", "0x7F", "012"],
    "uint": ["2u", "0x9E3779B9u"],
    "bool": ["true", "false"],
    "float": ["0.5", "2.", "(-1.25)", "1e1"],
}


def paths(text, type):
    yield text, type
    for suffix, part in PARTS.get(type, {}).items():
        yield from paths(text + suffix, part) if part != type else [(text + suffix, part)]


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.variables = [("x", "int", False), ("y", "int", False)]  # name, type, assignable
        self.functions = []
        self.count = 0

    def name(self):
        self.count += 1
        return f"v{self.count}"

    def filled(self, form, depth):
        first, *rest = form.replace(" < ", " \0 ").replace("<<", "\0\0").split("<")
        for piece in rest:
            hole, after = piece.split(">", 1)
            if hole[0] == "#":
                first += f"((x + {self.expression('int', depth - 1)} & 63) % {hole[1:]}){after}"
            else:
                first += self.expression(hole, depth) + after
        return first.replace("\0", "<")

    def places(self, assignable=False):
        return [p for n, t, free in self.variables if free or not assignable for p in paths(n, t)]

    def expression(self, type, depth=2):
        if depth <= 0 or self.random.random() < 0.3:
            known = [p for p, t in self.places() if t == type and (depth >= 0 or "#" not in p)]
            if known and self.random.random() < 0.85:
                return self.filled(self.random.choice(known), depth - 1)
            if type in LITERALS:
                return self.random.choice(LITERALS[type])
            return self.filled(FORMS[type][0], depth - 1)
        choice = [f"(<bool> ? <{type}> : <{type}>)"] * (type not in PARTS or type == "vec3")
        return self.filled(self.random.choice(FORMS[type] + choice), depth - 1)

    def declaration(self):
        type, name = self.random.choice(list(FORMS)), self.name()
        text = f"{type} {name} = {self.expression(type, 1)};"
        self.variables.append((name, type, True))
        return text

    @contextmanager
    def scope(self):
        count = len(self.variables)
        yield
        del self.variables[count:]

    def block(self, depth, jumps, length=3):
        with self.scope():
            count = len(self.variables)
            lines = [self.statement(depth, jumps) for _ in range(self.random.randint(1, length))]
            lines += [f"see({name});" for name, _, _ in self.variables[count:]]
        return "{\n" + "\n".join(lines) + "\n}"

    def statement(self, depth, jumps):
        kinds = [self.assignment] * 3 + [self.declaration, self.call]
        if depth > 0 and self.random.random() < 0.55:
            nested = [self.selection, self.switch, self.loop, self.loop]
            return self.random.choice(nested)(depth - 1, jumps)
        if jumps and self.random.random() < 0.25:
            return self.filled(f"if (<bool>) {self.random.choice(jumps)};", 1)
        return self.random.choice(kinds)()

    def assignment(self):
        place, type = self.random.choice(self.places(assignable=True))
        place = self.filled(place, 0)
        if type == "int" and self.random.random() < 0.3:
            return self.filled(f"see(<bool> && {self.random.choice(['++g', 'g--'])} > 0);", 1)
        signs = ["=", "+=", "*=", "^="] if type in ("int", "uint", "ivec2") else ["="]
        return f"{place} {self.random.choice(signs)} {self.expression(type)};"

    def call(self):
        if not self.functions:
            return self.assignment()
        name, parameters = self.random.choice(self.functions)
        # Each output gets a variable of its own, since the order of copying back is undefined.
        before, arguments, after = [], [], []
        for direction, type in parameters:
            own, fitting = self.name(), [p for p, t in self.places(True) if t == type]
            before.append(f"{type} {own} = {self.expression(type, 1)};")
            arguments.append(own)
            if direction != "in":
                target = self.filled(self.random.choice(fitting), 0) if fitting else ""
                after.append(f"{target} = {own};" if target else f"see({own});")
        return f"{{ {' '.join(before)} see({name}({', '.join(arguments)})); {' '.join(after)} }}"

    def selection(self, depth, jumps):
        count = self.random.choice([1, 1, 2, 6])
        depth *= count < 6
        arms = [
            f"if ({self.expression('bool')}) {self.block(depth, jumps, 2)}" for _ in range(count)
        ]
        return " else ".join(arms + [self.block(depth, jumps)] * self.random.randint(0, 1))

    def switch(self, depth, jumps):
        text = self.filled("switch (<#5>) {\n", 1)
        for label in self.random.sample(["default", "case 0", "case 1", "case 2", "case 4"], 3):
            end = self.random.choice(["break;", "break;", ""])
            text += f"{label}: {self.block(depth, [*jumps, 'break'], 2)} {end}\n"
        return text + "}"

    def loop(self, depth, jumps):
        name, bound = self.name(), self.random.choice(["2", "3", "11", "(y & 3)", "(x & 7)"])
        with self.scope():
            self.variables.append((name, "int", False))
            body = self.block(depth, [*jumps, "break", "continue"])
        return self.random.choice([
            f"for (int {name} = 0; {name} < {bound}; {name}++) {body}",
            f"{{ int {name} = 0; while ({name}++ < {bound}) {body} }}",
            f"{{ int {name} = {bound}; do {body} while (--{name} > 0); }}",
        ])  # fmt: skip

    def function(self):
        name, result = self.name(), self.random.choice(["int", "vec3", "bool", "Inner"])
        directions = self.random.choices(["in", "out", "inout"], k=self.random.randint(1, 3))
        parameters = [(direction, self.random.choice(list(FORMS))) for direction in directions]
        with self.scope():
            heads, starts = [], []
            for direction, type in parameters:
                heads.append(f"{direction} {type} {(own := self.name())}")
                starts += [f"{own} = {self.expression(type, 1)};"] * (direction == "out")
                self.variables.append((own, type, True))
            body = self.block(2, [f"return <{result}>"])
            end = f"return {self.expression(result)};"
        self.functions.append((name, parameters))
        return f"{result} {name}({', '.join(heads)}) {{ {' '.join(starts)} {body} {end} }}\n"


def random_program(seed):
    writer = Writer(seed)
    writer.variables.append(("w", "int", True))
    functions = "".join(writer.function() for _ in range(2))
    declarations = "\n".join(writer.declaration() for _ in range(3))
    body = writer.block(2, [], 5) + writer.call()
    seen = " ".join(f"see({name});" for name, _, _ in writer.variables)
    return f"""{HEAD}int x, y, w = 1, g = 0;
{functions}
void work() {{ {declarations} {body} {seen} }}
void main() {{
    x = int(gl_FragCoord.x), y = int(gl_FragCoord.y);
    work();
    result = uvec4(checksum, w, g, 1);
}}
"""
