"""A combination lock. Press the buttons in the order of `code`; a wrong one starts it over.

    fsmgen flash --board boards/icebreaker_lock.toml

`progress` has a light for each right press. Once the lock is `open`, any button closes it.
"""

from collections.abc import Sequence

from fsmgen import Machine


def lock(code: Sequence[int] = (0, 2, 1, 0), buttons: int = 3) -> Machine:
    """`code` lists the buttons to press, counted from 0."""
    machine = Machine("lock")
    keys = machine.input("keys", buttons)
    progress, is_open = machine.output("progress", len(code)), machine.output("open")
    # A press is the step in which a button goes down, however long it is then held.
    before, pressed = machine.register("before", buttons), machine.wire("pressed", buttons)
    machine.during(before.eq(keys), pressed.eq(keys & ~before))

    steps = machine.states(*(f"right_{count}" for count in range(len(code))), "unlocked")
    for count, step in enumerate(steps):
        step.during(progress.eq((1 << count) - 1))
        if count < len(code):
            step.goto(steps[count + 1], when=pressed == 1 << code[count])
        if count > 0:
            step.goto(steps[0], when=pressed.any())
    steps[-1].during(is_open.eq(1))
    return machine
