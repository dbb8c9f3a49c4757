"""Blocks by name on the command line: what may be typed, and what is refused."""

import enum
import inspect

import numpy
import pytest

import fsmgen
from fsmgen import blocks
from fsmgen.blocks._catalog import rows
from tests.support import run_cli

SIZES = {
    "ring_counter": "states",
    "decoder": "outputs",
    "one_hot_encoder": "inputs",
    "priority_encoder": "inputs",
    "thermometer": "levels",
    "round_robin_arbiter": "inputs",
    "one_hot_mux width=4": "inputs",
    "one_hot_mux inputs=4": "width",
    "feature_hasher": "buckets",
    "feature_counter": "buckets",
    "scaler samples=0,1 method=min-max fraction=4": "width",
}
SCALER = "scaler width=12 fraction=8"


def emit(line, *more):
    name, *params = line.split()
    return run_cli("emit", name, *(word for p in (*params, *more) for word in ("-p", p)))


def refusal(line, *more):
    result = emit(line, *more)
    assert (result.exit_code, result.stdout) == (2, "")
    for parameter in inspect.signature(getattr(blocks, line.split()[0])).parameters:
        assert parameter in result.stderr
    return result.stderr


@pytest.mark.parametrize("line", SIZES)
def test_bad_sizes(line):
    for size in ("0", "-3", "2.5", "many", "True", "nan", "2**40", "[4]", ""):
        assert f"{SIZES[line]} must be a whole number from 1" in refusal(
            line, f"{SIZES[line]}={size}"
        )


@pytest.mark.parametrize("name", blocks.__all__)
def test_unknown_and_missing_parameters(name):
    assert "colour" in refusal(name, "colour=red")
    assert refusal(name)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("decoder outputs=4 enable=maybe", "enable must be True or False, not 'maybe'"),
        (
            "address_decoder regions=rom:0:4K,io:0x8000:4,ram:0xfff:16",
            "the regions 'rom' (0x0 to 0xfff) and 'ram' (0xfff to 0x100e) overlap",
        ),
        ("address_decoder regions=a:0:4,a:8:4", "two regions are named 'a'"),
        ("address_decoder regions=a:0:0", "the size of 'a' must be a whole number"),
        ("address_decoder regions=a:-4:2", "the base of 'a' must be a whole number"),
        ("address_decoder regions=a:0:512 width=8", "does not fit an address of 8 bits"),
        ("address_decoder regions={}", "there must be 1 to 16,384 regions, not 0"),
        ("address_decoder regions=rom", "cannot read a region at 'rom'"),
        ("address_decoder regions=[(0,4)]", "a region needs a name, a base and a size"),
        (
            "category_encoder categories=red,blue,red",
            "duplicate category 'red', at positions 0 and 2",
        ),
        ("category_decoder categories=1,0x1", "duplicate category 1"),
        ("category_encoder categories=[]", "there must be 1 to 16,384 categories, not 0"),
        ("category_encoder categories=[1,'a']", "all integers or all text"),
        ("category_encoder categories=1,2.5", "must be an integer or text, not 2.5"),
        ("category_encoder categories={1,2}", "must be a list, which keeps order"),
        ("category_encoder categories=a,,b", "has an empty item"),
        ("category_encoder categories='red',green", "stray quote or bracket in \"'red'\""),
        ("category_encoder categories=\u201cred\u201d,\u201cblue\u201d", "stray quote"),
        ("category_encoder categories=[red,green", "stray quote or bracket in '[red'"),
        ("category_encoder categories=[CLS],[SEP]", "stray quote or bracket"),
        ("category_encoder categories=01,10,11", "01 may be a number or a label"),
        ("address_decoder regions=a:0:0100", "0100 in the region 'a' may be hexadecimal"),
        (f"{SCALER} method=z-score samples=1,5;2,5", "more than one kind of separator"),
        (f"{SCALER} method=z-score samples=1K,2K", "must be a finite number, not '1K'"),
        ("category_encoder categories=one drop_first=True", "drop_first leaves no column"),
        ("category_encoder categories=1,300 width=8", "300 does not fit a width of 8 bits"),
        ("feature_hasher buckets=2**20 one_hot=True", "past the limit of 16,384 bits"),
        ("feature_hasher buckets=4 active_low=True", "needs one_hot=True"),
        (f"{SCALER} method=z-score", "there are no samples"),
        (f"{SCALER} method=min-max samples=[]", "there are no samples"),
        (f"{SCALER} method=z-score samples=7,7,7", "the samples are constant (all 7)"),
        (f"{SCALER} method=min-max samples=7", "the samples are constant (all 7)"),
        (f"{SCALER} method=min-max samples=1,nan", "each sample must be a finite number"),
        (f"{SCALER} method=robust samples=1,2", "unknown method 'robust'"),
        (f"{SCALER} method=z-score samples=1,2 ddof=2", "ddof=2 needs more than 2 samples"),
        (f"{SCALER} mean=4", "both mean and deviation"),
        (f"{SCALER} mean=4 deviation=1 samples=1,2", "was given samples and mean and deviation"),
        (f"{SCALER} mean=4 deviation=0", "the deviation, 0, must be greater than 0"),
        (f"{SCALER} minimum=4 maximum=4", "must be greater than the minimum, 4"),
        (f"{SCALER} mean=4 deviation=1 clip=2,1", "clip must be True, a positive number or"),
        ("scaler mean=4 deviation=1 width=8", "fraction is needed"),
    ],
)
def test_refusals_name_the_cause(line, cause):
    assert cause in refusal(line)


@pytest.mark.parametrize(
    ("name", "spellings"),
    [
        ("feature_hasher", ["buckets=1024", "buckets=2**10", "buckets=2^10", "buckets=1K"]),
        ("decoder outputs=4", ["enable=True", "enable=true", "enable=1", "enable=yes"]),
        (
            "address_decoder",
            [
                'regions={"rom": (0, 4096), "ram": (0x2000, 768)}',
                'regions=[("rom", 0, 4096), ("ram", 0x2000, 768)]',
                "regions={rom: (0, 4096), ram: (0x2000, 768)}",
                "regions=rom:0:4K,ram:0x2000:768",
                "regions=rom=0-0xfff; ram=0x2000+768",
            ],
        ),
        (
            "category_encoder",
            ['categories=["red", "blue"]', "categories=[red, blue]", "categories=red blue"],
        ),
        (f"{SCALER} method=z-score", ["samples=[1, 2.5, 9]", "samples=1 2.5 9", "samples=1;2.5;9"]),
    ],
)
def test_spellings_agree(name, spellings):
    results = [emit(name, spelling) for spelling in spellings]
    assert {(r.exit_code, r.stdout) for r in results} == {(0, results[0].stdout)}


def test_pythons_own_kinds_of_value():
    def same(*made):
        return len({fsmgen.compile(block).verilog() for block in made}) == 1

    colour = enum.Enum("colour", {"RED": "red", "BLUE": "blue"}, type=str)
    assert same(*map(blocks.category_encoder, (colour, ["red", "blue"])))
    assert same(*map(blocks.category_encoder, (list(numpy.array([False, True])), [0, 1])))
    assert same(*(blocks.address_decoder({"a": span}) for span in (range(16, 18), (16, 2))))
    means = (numpy.array([2.5]), 2.5)  # as a fitted scaler's mean_ is
    assert same(*(blocks.scaler(width=4, fraction=2, mean=mean, deviation=2) for mean in means))


def test_a_mistake_in_python_gives_the_callers_line():
    with pytest.raises(fsmgen.InputError, match=r"test_parameters\.py:\d+: decoder: outputs must"):
        blocks.decoder(0)


def test_the_catalog_has_every_block():
    listed = {row["name"]: row for row in rows()}
    assert list(listed) == blocks.__all__
    assert listed["decoder"]["parameters"] == "outputs, enable=False, active_low=False"
    assert listed["address_decoder"]["parameters"].startswith("regions, width=None, ")
    assert listed["scaler"]["parameters"].startswith("samples, method, width, fraction, minimum=")
    assert listed["decoder"]["ports"] == "index, [enable] -> select[outputs]"
