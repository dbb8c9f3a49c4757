"""A traffic light with a pedestrian crossing: timers, and a request that is remembered.

    fsmgen sim examples/traffic_light.py
    fsmgen emit examples/traffic_light.py -p second=12_000_000

Cars have green until somebody has pressed `button`, and for ten seconds at least.
"""

from fsmgen import Machine


def traffic_light(second: int = 10) -> Machine:
    """`second` is the number of clock cycles in one; keep it small to simulate."""
    light = Machine("traffic_light")
    button = light.input("button")
    # Lamps come straight from flip-flops, so that no glitch can light two at once.
    red, amber, green, walk = (
        light.output(name, registered=True) for name in ("red", "amber", "green", "walk")
    )
    waiting = light.register("waiting", output=True)  # the lamp beside the button
    go, slow, stop, cross, clear = light.states("go", "slow", "stop", "cross", "clear")

    light.during(waiting.eq(1), when=button & ~cross.active)
    cross.on_entry(waiting.eq(0))

    go.during(green.eq(1))
    go.goto(slow, after=10 * second, when=waiting)
    slow.during(amber.eq(1))
    slow.goto(stop, after=3 * second)
    stop.during(red.eq(1))
    stop.goto(cross, after=second)
    cross.during(red.eq(1), walk.eq(1))
    cross.goto(clear, after=6 * second)
    clear.during(red.eq(1))
    clear.goto(go, after=2 * second)
    return light
