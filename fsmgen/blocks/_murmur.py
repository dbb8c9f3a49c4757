"""MurmurHash3 (x86, 32 bits, seed 0) at a byte a cycle: a controller, and a pipeline behind it.

The controller packs bytes into words, and spends a cycle on each byte that a token's last word
lacks. So words are always four cycles apart or more, which is what the one feedback loop takes.
"""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from .._compiler import compile_machine
from .._compiler.options import Options
from .._front.dsl import Machine, State
from .._front.values import Cat, Const, Mux, Value
from .._model.circuit import Circuit
from ._arithmetic import Steps, binary_digits, product, remainder, shifted
from ._draft import LOW, Draft, all_of, any_of, equals, fitted, gated, index_width, inverted

MAX_BUCKETS = 2**31 - 1  # FeatureHasher's own


class Packer(NamedTuple):
    """The controller's signals. `ends` and `tail` describe `word` while `push` is high."""

    word: Value
    push: Value
    ends: Value
    tail: Value
    takes_last: Value


def pack_bytes(machine: Machine) -> tuple[Packer, tuple[State, ...]]:
    """Adds the ports, states and registers that turn a stream of bytes into words."""
    data, valid, last = machine.input("data", 8), machine.input("valid"), machine.input("last")
    ready = machine.output("ready")
    word, push = machine.register("word", 32), machine.register("push")
    ends, tail = machine.register("ends"), machine.register("tail", 2)
    taking = machine.states("byte0", "byte1", "byte2", "byte3")
    padding = machine.states("pad1", "pad2", "pad3")

    machine.during(push.eq(0))
    machine.during(word.eq(Cat(word[8:], Mux(ready, data, 0))), when=valid | ~ready)
    for i, state in enumerate(taking):
        state.during(ready.eq(1), ends.eq(last), tail.eq((i + 1) % 4))
    for state, following, pad in zip(taking, taking[1:], padding, strict=False):
        state.goto(pad, when=valid & last)
        state.goto(following, when=valid)
    taking[3].goto(taking[0], when=valid, do=push.eq(1))
    padding[0].goto(padding[1])
    padding[1].goto(padding[2])
    padding[2].goto(taking[0], do=push.eq(1))
    return Packer(word, push, ends, tail, ready & valid & last), taking


def loose(value: Value) -> Value:
    """A machine's signal, for use in the draft that the machine is compiled into."""
    return Value(value.node)


def with_controller(draft: Draft, machine: Machine) -> Circuit:
    """The draft's circuit with the machine's logic in front, joined by their signals' names."""
    control, data = compile_machine(machine._freeze(), Options()), draft.circuit()
    (region,) = control.regions
    legal = any_of(equals(Value(region.signal), code) for code in region.codes.values())
    return replace(
        data,
        equations=control.equations + data.equations,
        registers=control.registers + data.registers,
        constants=control.constants + data.constants,
        regions=control.regions,
        invariants=(legal.node,),
    )


class Hashed(NamedTuple):
    """`bucket` and `negative` change as `done` rises, and hold until it next does."""

    done: Value
    bucket: Value
    negative: Value
    latency: int  # cycles from the one that completes a token's last word to `done`


def _rotated(value: Value, places: int) -> Value:
    return Cat(value[-places:], value[:-places])


def _folded(value: Value, places: int) -> Value:
    return value ^ fitted(value[places:], 32)


def _times(steps: Steps, name: str, value: Value, factor: int) -> Value:
    """The name says what is multiplied. Adders alone are quicker than a mix with subtractors."""
    first = len(steps.draft.registers)
    result = product(steps, name, value, binary_digits(factor), 32)
    comment = f"{name} * {factor:#010x}, as a tree of sums"
    steps.draft.registers[first] = steps.draft.registers[first]._replace(comment=comment)
    return result


def _delays(draft: Draft, name: str, value: Value, cycles: int, comment: str) -> list[Value]:
    """`value` after 0, 1, ... `cycles` cycles."""
    size = len(value)
    line = draft.ahead(name, size * cycles)
    draft.register(name, Cat(value, line[:-size]) if cycles > 1 else value, comment)
    return [value, *(line[i * size : (i + 1) * size] for i in range(cycles))]


def hash_words(
    draft: Draft, packer: Packer, buckets: int, *, signs: bool, restart: Value = LOW
) -> Hashed:
    """While `restart` is high, a token that has been begun is forgotten."""
    steps = Steps(draft)
    word, push, ends, tail = map(loose, packer[:4])
    turned = draft.wire("turned", _rotated(_times(steps, "word", word, 0xCC9E2D51), 15))
    key = draft.wire("key", _times(steps, "turned", turned, 0x1B873593), "The scrambled word")
    ended = draft.wire("last_word", push & ends)
    pushed = _delays(draft, "pushed", push, steps.count + 3, "Which steps hold a word")
    tails = _delays(draft, "tails", tail, steps.count + 4, "Its bytes, or 0 for all four")
    at = steps.count
    ended_at = _delays(draft, "ended", ended, at, "Which steps hold a token's last word")[-1]
    state, length = _absorb(steps, key, pushed[at:], tails[at:], ended_at, restart)

    sealed = draft.wire("with_length", state ^ length)
    mix1 = steps.step("mix1", _folded(sealed, 16), "The final mixing")
    mix2 = draft.wire("mix2", _times(steps, "mix1", mix1, 0x85EBCA6B))
    mix3 = steps.step("mix3", _folded(mix2, 13))
    mix4 = draft.wire("mix4", _times(steps, "mix3", mix3, 0xC2B2AE35))
    whole = draft.wire("hash", _folded(mix4, 16), "The token's hash, as a signed number")

    bits = 32 if buckets & buckets - 1 else index_width(buckets)
    comment = "Its magnitude: invert and add 1 if it is negative"
    flipped = steps.step("flipped", Mux(whole[-1], ~whole[:bits], whole[:bits]), comment)
    sign, signed_at = steps.result("sign", whole[-1]), steps.count
    magnitude = steps.step("magnitude", fitted(flipped + sign, bits))
    rest = fitted(remainder(steps, magnitude, buckets), index_width(buckets))

    comment = "The same, through the final mixing"
    finished = _delays(draft, "finishing", ended_at, steps.count - at + 1, comment)
    bucket = _held(draft, "last_bucket", finished[-2], rest, "The result, held until the next")
    negative = LOW
    if signs:
        sign = _delays(draft, "signs", sign, steps.count - signed_at, "")[-1]
        negative = _held(draft, "last_sign", finished[-2], sign)
    return Hashed(finished[-1], bucket, negative, steps.count + 2)


def _held(draft: Draft, name: str, load: Value, value: Value, comment: str = "") -> Value:
    return draft.register(name, Mux(load, value, draft.ahead(name, len(value))), comment)


def _absorb(
    steps: Steps, key: Value, pushed: list[Value], tails: list[Value], ended: Value, restart: Value
) -> tuple[Value, Value]:
    """The four-cycle loop: the running hash and the token's length, four steps after `key`."""
    draft = steps.draft
    state, words, fresh = draft.ahead("running", 32), draft.ahead("words", 30), draft.ahead("fresh")
    comment = "The next word begins a token"
    draft.register("fresh", any_of([restart, Mux(pushed[0], ended, fresh)]), comment, init=1)
    mixed = _held(draft, "mixed", pushed[0], gated(inverted(fresh), state) ^ key, "Mix the word in")
    spun = draft.wire("spun", _rotated(mixed, 13))
    comment = "Only a whole word is then rotated, multiplied by 5 and offset"
    times_5 = draft.register("spun_times_5", fitted(spun + shifted(spun[:30], 2), 32), comment)
    stirred = draft.register("stirred", fitted(times_5 + Const(0xE6546B64), 32))
    whole = draft.register("whole_word", all_of([pushed[2], tails[2] == 0]))
    _held(draft, "running", pushed[3], Mux(whole, stirred, mixed), "The hash so far")
    begins = draft.register("first_word", pushed[0] & fresh)
    counted = Mux(begins, 0, Mux(whole, fitted(words + 1, 30), words))
    draft.register("words", counted, "The token's whole words")
    steps.count += 4
    return state, Cat(tails[4], words)
