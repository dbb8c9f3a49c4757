"""The hasher and the counter against scikit-learn's FeatureHasher.

Its answers are worked out before the simulation, which then need not import it.
"""

import random

import cocotb
import pytest

import fsmgen
from fsmgen import blocks
from fsmgen.testbench import Driver
from sim.support import setting, start

ALPHABETS = ("abcdefghijklmnopqrstuvwxyz0123456789_ =", "äéñßøλπжяשלום", "猫語한글देवไทย", "🙂🚀𝛑")
MOST_NEGATIVE = "22pcs efuture"  # its hash is -2**31, which has no magnitude in 32 signed bits
PARAGRAPH = """
A state machine is in one state at a time, and a one-hot machine spends a flip-flop on each state.
The state of the art is a machine that is right, that is fast, and that a reader can follow: à la
carte, по-русски, 日本語 or plain, the words of a document are only bytes to the machine.
""".split()  # noqa: SIM905


def seeded_tokens(count):
    """Of each length from 1 to 40 bytes in turn, and then of any."""
    rng, tokens = random.Random(count), [MOST_NEGATIVE]
    while len(tokens) < count:
        size = len(tokens) if len(tokens) <= 40 else rng.randint(1, rng.choice((8, 40)))
        letters = rng.choices(rng.choice((*ALPHABETS, "".join(ALPHABETS))), k=size)
        start = "".join(letters).encode()[:size].decode(errors="ignore")
        tokens.append(start + "x" * (size - len(start.encode())))
    return tokens


def transform(documents, buckets, no_sign=False):
    from sklearn.feature_extraction import FeatureHasher

    hasher = FeatureHasher(buckets, input_type="string", alternate_sign=not no_sign)
    return hasher.transform(documents)


def hash_tokens(regression, buckets, count, tests, **options):
    tokens = seeded_tokens(count)
    rows = transform([[token] for token in tokens], buckets, options.get("no_sign", False))
    answers = list(zip(rows.indices.tolist(), (rows.data < 0).tolist(), strict=True))
    circuit = fsmgen.compile(blocks.feature_hasher(buckets, **options))
    regression(circuit, tests=tests, tokens=tokens, answers=answers)


@pytest.mark.parametrize("buckets", [4, 5, 1000, 2**20])
def test_two_thousand_tokens(regression, buckets):
    hash_tokens(regression, buckets, 2000, "hasher_gives")


@pytest.mark.parametrize(
    ("buckets", "options"),
    [(1, {}), (2**31 - 1, {}), (65, {"no_sign": True, "one_hot": True})],
    ids=["one", "most", "options"],
)
def test_hasher(regression, buckets, options):
    hash_tokens(regression, buckets, 60, "hasher", **options)


@pytest.mark.parametrize(("buckets", "no_sign"), [(5, False), (64, True), (1000, False)])
def test_counter(regression, buckets, no_sign):
    documents = [PARAGRAPH, PARAGRAPH[:7] + ["a"] * 9]
    rows = transform(documents, buckets, no_sign).toarray().astype(int).tolist()
    circuit = fsmgen.compile(blocks.feature_counter(buckets, no_sign=no_sign))
    regression(circuit, tests="counter_gives", documents=documents, rows=rows)


def test_counter_saturates(regression):
    words = [f"w{i}" for i in range(40)]
    signs = dict(zip(words, transform([[w] for w in words], 1).data, strict=True))
    up, down = max(words, key=signs.get), min(words, key=signs.get)
    documents = [[up] * 6, [down] * 6, [up] * 6 + [down] * 2, [down] * 6 + [up]]
    circuit = fsmgen.compile(blocks.feature_counter(1, width=3))
    regression(circuit, tests="counter_gives", documents=documents, rows=[[3], [-4], [1], [-3]])


async def send(driver, tokens, stalls):
    """Gives every cycle's outputs. While valid is low, the other inputs are noise."""
    cycles = []
    for token in tokens:
        data, chance = token.encode(), random.choice(stalls)
        for place, byte in enumerate(data, 1):
            while random.random() < chance:
                noise = {"data": random.getrandbits(8), "last": random.getrandbits(1)}
                cycles.append(await driver.cycle(noise, valid=0))
            cycles.append(await driver.cycle(data=byte, valid=1, last=place == len(data)))
            while not cycles[-1]["ready"]:
                cycles.append(await driver.cycle())
    return cycles


async def results(driver, cycles):
    cycles += [await driver.cycle(valid=0) for _ in range(64)]
    for outputs in cycles:
        assert "select" not in outputs or outputs["select"] == 1 << outputs["bucket"]
    return [(outputs["bucket"], outputs["negative"]) for outputs in cycles if outputs["done"]]


@cocotb.test()
async def hasher_gives_the_bucket_and_the_sign(dut):
    driver = Driver(dut, setting("circuit"))
    cycles = await send(driver, setting("tokens"), stalls=(0, 0, 0.1, 0.3))
    assert await results(driver, cycles) == setting("answers")


@cocotb.test()
async def hasher_takes_whole_words_at_a_byte_a_cycle(dut):
    driver, _ = await start(dut)
    cycles = await send(driver, [f"token{i:03}" for i in range(20)], stalls=[0])
    assert len(cycles) == 8 * 20
    assert len(await results(driver, cycles)) == 20


@cocotb.test()
async def hasher_forgets_at_a_reset(dut):
    driver, _ = await start(dut)
    await send(driver, ["in", "the pipeline"], stalls=[0])
    for byte in b"begun":
        await driver.cycle(data=byte, valid=1, last=0)
    await driver.reset()
    cycles = await send(driver, setting("tokens")[:3], stalls=[0])
    assert await results(driver, cycles) == setting("answers")[:3]


@cocotb.test()
async def counter_gives_each_documents_row(dut):
    driver, _ = await start(dut)
    for document, row in zip(setting("documents"), setting("rows"), strict=True):
        await send(driver, document, stalls=(0, 0, 0.3))
        while (await driver.cycle(valid=0))["busy"]:
            pass
        addresses = [*range(len(row)), 0]
        assert [(await driver.cycle(address=a))["count"] for a in addresses][1:] == row
        await send(driver, ["still", "in", "flight"], stalls=[0])
        await driver.cycle(valid=0, clear=1)
        await driver.cycle(clear=0)
