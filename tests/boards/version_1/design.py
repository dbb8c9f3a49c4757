from fsmgen import Machine


def sample(width):
    machine = Machine("sample")
    keys, mode, wide = machine.input("keys", 3), machine.input("mode", 2), machine.input("wide", 2)
    lights, tx = machine.output("lights", width), machine.output("tx")
    first, second, third = machine.states("first", "second", "third")
    first.goto(second, when=mode == wide)
    second.goto(third)
    third.goto(first)
    second.during(lights.eq(keys), tx.eq(1))
    return machine
