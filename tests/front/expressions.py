"""Seeded random expressions, written as Python text so that Amaranth can read them too."""

import fsmgen

SHAPES = {"p": (1, False), "u": (3, False), "v": (5, False), "s": (4, True), "t": (1, True)}
FORMS = [
    *(f"({{a}} {op} {{b}})" for op in ("+", "-", "*", "^", "&", "|")),
    *(f"({{a}} {op} {{b}})" for op in ("==", "!=", "<", "<=", ">", ">=")),
    *(f"({{a}} {op} {{n}})" for op in ("+", "-", "*", "&", "==", "!=", "<", "<=", ">", ">=")),
    *(f"({{n}} {op} {{a}})" for op in ("-", "^", "|", "<")),
    *(f"{{a}}.{name}()" for name in ("any", "all", "xor", "as_signed", "as_unsigned")),
    *("(~{a})", "(-{a})", "({a} << {k})", "({a} >> {k})", "({a} << u[:2])", "({a} >> u)"),
    *("({n} << u[:2])", "{a}[{k}]", "{a}[-1]", "{a}[{k}:]", "{a}[:-1]", "{a}[::-1]", "{a}[::2]"),
    *("Cat({a}, {b})", "Cat(1, {a}, Const(2, 3))", "Mux({c}, {a}, {b})", "Mux(p, {a}, {n})"),
    *("{a}[:3].matches('1-0')", "{a}[:2].matches('-1', 2)", "(~Const(2, 3) + {a})"),
]


def _text(rng, depth):
    if depth == 0 or rng.random() < 0.15:
        return rng.choice(list(SHAPES))
    a, b, c = (_text(rng, depth - 1) for _ in range(3))
    return rng.choice(FORMS).format(a=a, b=b, c=c, n=rng.randint(-5, 9), k=rng.randrange(3))


def namespace(machine):
    inputs = {name: machine.input(name, w, signed=signed) for name, (w, signed) in SHAPES.items()}
    return inputs | {"Cat": fsmgen.Cat, "Const": fsmgen.Const, "Mux": fsmgen.Mux}


def random_texts(rng, count, names):
    """Texts that the language accepts, with their values."""
    values = {}
    while len(values) < count:
        text = _text(rng, 3)
        try:
            values[text] = eval(text, dict(names))
        except fsmgen.InputError:
            continue
    return values


def random_expressions(rng, count):
    names = namespace(fsmgen.Machine("m"))
    return [names[name] for name in SHAPES], list(random_texts(rng, count, names).values())
