"""Seeded random designs that use every construct of the language."""

from random import Random

from fsmgen import Cat, Const, Machine, Mux


class _Expressions:
    def __init__(self, rng, values, bits):
        self.rng, self.values, self.bits = rng, values, bits

    def value(self, depth=2):
        rng = self.rng
        if depth == 0 or rng.random() < 0.3:
            return rng.choice(self.values) if rng.random() < 0.8 else Const(rng.randrange(-3, 12))
        a, b = self.value(depth - 1), self.value(depth - 1)
        low = rng.randrange(len(a))
        choices = [
            lambda: a + b,
            lambda: a - b,
            lambda: a ^ b,
            lambda: a[:4] * b[:3],
            lambda: a & b if (len(a) == 1) == (len(b) == 1) else ~a,
            lambda: a | b if (len(a) == 1) == (len(b) == 1) else -a,
            lambda: a >> b[:2],
            lambda: a << b[:2],
            lambda: a[low : rng.randint(low + 1, len(a))],
            lambda: Cat(a, b),
            lambda: Mux(self.bit(depth - 1), a, b),
        ]
        return rng.choice(choices)()

    def bit(self, depth=2):
        rng = self.rng
        a = rng.choice(self.values)
        if depth == 0 or rng.random() < 0.35:
            return rng.choice(self.bits) if rng.random() < 0.25 else a[rng.randrange(len(a))]
        choices = [
            lambda: self.bit(depth - 1) & self.bit(depth - 1),
            lambda: self.bit(depth - 1) | self.bit(depth - 1),
            lambda: self.bit(depth - 1) ^ self.bit(depth - 1),
            lambda: ~self.bit(depth - 1),
            lambda: a == rng.randrange(1 << min(len(a), 3)),
            lambda: a != self.value(depth - 1),
            lambda: a < self.value(depth - 1),
            lambda: a >= rng.randrange(1, 6),
            lambda: self.value(depth - 1).any(),
            lambda: a.all(),
            lambda: a.matches("".join(rng.choice("01--") for _ in range(len(a)))),
        ]
        return rng.choice(choices)()

    def assigns(self, targets):
        result = []
        for target in self.rng.sample(targets, min(len(targets), self.rng.randrange(3))):
            if self.rng.random() < 0.2:
                low = self.rng.randrange(len(target))
                target = target[low : self.rng.randint(low + 1, len(target))]
            value = self.value()
            if self.rng.random() < 0.5 or value.owner is None:
                value = self.rng.randrange(1 << len(target)) - (
                    target.node.signed << len(target) - 1
                )
            result.append(target.eq(value))
        return result


def random_machine(seed, *, nested=True, instances=True):
    """A machine with data, timers, wires and, unless turned off, nesting and an instance."""
    rng = Random(seed)
    machine = Machine(f"random_{seed}")

    def declare(method, prefix, count):
        widths = [rng.choice([1, 1, 2, 3, 5]) for _ in range(count)]
        return [
            method(f"{prefix}{n}", width, signed=True)
            if width > 1 and rng.random() < 0.2
            else method(f"{prefix}{n}", width, *([] if prefix == "x" else [rng.randrange(2)]))
            for n, width in enumerate(widths)
        ]

    inputs = declare(machine.input, "x", rng.randint(1, 3))
    outputs = declare(machine.output, "y", rng.randint(1, 3))
    wires = declare(machine.wire, "w", rng.randint(0, 1))
    registers = declare(machine.register, "r", rng.randint(0, 2))
    if rng.random() < 0.5:
        registers.append(machine.register("shown", 4, init=rng.randrange(16), output=True))
    states = list(machine.states(*(f"s{n}" for n in range(rng.randint(1, 6)))))
    for _ in range(rng.randint(0, 2) if nested else 0):
        names = (f"c{len(states) + n}" for n in range(rng.randint(1, 3)))
        states += rng.choice(states).states(*names)
    bits = [s.active for s in states] + [s.after(rng.randint(1, 4)) for s in states[:2]]
    plain = _Expressions(rng, inputs + registers, bits)
    read = []
    if instances and rng.random() < 0.3:
        child = random_machine(seed + 100_003, nested=nested, instances=False)
        names = [name for name in child._signals if name.startswith("x")]
        bound = {name: plain.value(1) ^ inputs[0] for name in names}
        read.append(machine.instance(child, "child", **bound)["y0"])
    full = _Expressions(rng, inputs + registers + wires + read, bits)
    moore = machine.output("moore", 2, rng.randrange(4), registered=True)
    for scope in [machine, *states]:
        is_state = scope is not machine
        scope.during(plain.assigns(wires), when=plain.bit() if rng.random() < 0.5 else None)
        for _ in range(rng.randrange(3)):
            when = full.bit() if rng.random() < 0.6 else None
            scope.during(full.assigns(outputs + registers), when=when)
        if rng.random() < 0.4:
            scope.during(moore.eq(rng.randrange(4)))
        for _ in range(rng.randint(1, 3) if is_state else rng.random() < 0.2):
            after = rng.choice([None] * 5 + [1, 2, 3, 6, rng.choice(inputs + registers)[:2]])
            scope.goto(
                rng.choice(states),
                when=full.bit() if rng.random() < 0.9 else None,
                after=after,
                do=full.assigns(outputs + registers),
            )
        if is_state and rng.random() < 0.3:
            scope.on_entry(full.assigns(registers))
        if is_state and rng.random() < 0.3:
            scope.on_exit(full.assigns(outputs + registers))
    return machine


def random_table(seed):
    """The text of a KISS2 table with gaps, open outputs and rows for every state."""
    rng = Random(seed)
    inputs, outputs, count = rng.randint(1, 5), rng.randint(1, 4), rng.randint(1, 12)

    def cubes(cube, splits):
        free = [i for i, c in enumerate(cube) if c == "-"]
        if not free or not splits or rng.random() < 0.2:
            return [cube]
        at = rng.choice(free)
        return [c for bit in "01" for c in cubes(cube[:at] + bit + cube[at + 1 :], splits - 1)]

    def row(cube, source):
        target = "*" if rng.random() < 0.05 else f"s{rng.randrange(count)}"
        return f"{cube} {source} {target} {''.join(rng.choice('0011-') for _ in range(outputs))}"

    everywhere = rng.random() < 0.3
    space = ("0" if everywhere else "-") + "-" * (inputs - 1)
    rows = [
        row(cube, f"s{state}")
        for state in range(count)
        for n, cube in enumerate(cubes(space, 3))
        if n == 0 or rng.random() < 0.85
    ]
    if everywhere:
        rows.append(row("1" + space[1:], "*"))
    return "\n".join([f".i {inputs}", f".o {outputs}", ".r s0", *rows, ".e", ""])
