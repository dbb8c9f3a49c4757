"""The scaler and the category blocks against exact arithmetic and scikit-learn."""

import statistics

import cocotb
import pytest

import fsmgen
from fsmgen import blocks
from fsmgen.testbench import Driver
from sim.support import setting
from tests.blocks.cases import SAMPLES

UNSIGNED, SIGNED = range(4096), range(-2048, 2048)


def scale(regression, block, values, exact, fraction, stages=0):
    places = [number * 2**fraction for number in exact]
    circuit = fsmgen.compile(block)
    regression(circuit, tests="within", values=values, places=places, stages=stages)


def test_z_score(regression):
    mean, deviation = statistics.mean(SAMPLES), statistics.stdev(SAMPLES)
    exact = [(value - mean) / deviation for value in UNSIGNED]
    scale(regression, blocks.scaler(SAMPLES, "z-score", 12, 12), UNSIGNED, exact, 12)


def test_standard_scaler_signed_and_pipelined(regression):
    from sklearn.preprocessing import StandardScaler

    fitted = StandardScaler().fit([[sample] for sample in SAMPLES])
    exact = fitted.transform([[value] for value in SIGNED]).ravel().tolist()
    block = blocks.scaler(SAMPLES, "z-score", 12, 8, ddof=0, signed=True, stages=2)
    scale(regression, block, SIGNED, exact, 8, stages=2)


@pytest.mark.parametrize("clip", [False, True])
def test_min_max_scaler(regression, clip):
    from sklearn.preprocessing import MinMaxScaler

    fitted = MinMaxScaler(clip=clip).fit([[sample] for sample in SAMPLES])
    exact = fitted.transform([[value] for value in UNSIGNED]).ravel().tolist()
    scale(regression, blocks.scaler(SAMPLES, "min-max", 12, 8, clip=clip), UNSIGNED, exact, 8)


@pytest.mark.parametrize(
    ("categories", "others", "drop"),
    [
        ([-3, 0, 7, 200], [v for v in range(-256, 256) if v not in (-3, 0, 7, 200)], None),
        (["red", "grün", "blue", "猫"], ["", "re", "Red", "redd", "green"], "first"),
    ],
    ids=["codes", "labels"],
)
@pytest.mark.filterwarnings("ignore:Found unknown categories")
def test_one_hot_encoder(regression, categories, others, drop):
    from sklearn.preprocessing import OneHotEncoder

    items = categories + others
    fitted = OneHotEncoder(categories=[categories], handle_unknown="ignore", drop=drop)
    rows = fitted.fit([[c] for c in categories]).transform([[item] for item in items]).toarray()
    selects = [sum(int(bit) << i for i, bit in enumerate(row)) for row in rows]
    values = [int.from_bytes(v.encode(), "big") if isinstance(v, str) else v for v in items]
    known = [item in categories for item in items]
    columns = list(zip(values, selects, known, strict=True))

    encoder = blocks.category_encoder(categories, drop_first=bool(drop))
    table = [({"value": v}, {"select": s, "unknown": not k}) for v, s, k in columns]
    regression(fsmgen.compile(encoder), tests="table", table=table)

    decoder = blocks.category_decoder(categories, drop_first=bool(drop))
    table = [({"select": s}, {"value": v, "valid": 1}) for v, s, k in columns if k]
    regression(fsmgen.compile(decoder), tests="table", table=table)


@cocotb.test()
async def is_within_one_last_place(dut):
    driver, values, stages = Driver(dut, setting("circuit")), setting("values"), setting("stages")
    scaled = [(await driver.cycle(value=value))["scaled"] for value in [*values, *[0] * stages]]
    for value, found, exact in zip(values, scaled[stages:], setting("places"), strict=True):
        assert abs(found - exact) < 1, value


@cocotb.test()
async def follows_the_table(dut):
    driver = Driver(dut, setting("circuit"))
    for inputs, outputs in setting("table"):
        assert await driver.cycle(inputs) == outputs, inputs
