"""Codes and options that cannot be safe are refused with their cause."""

import pytest

from tests.support import run_cli

TABLE = ".model m\n.start_kiss\n.i 1\n.o 1\n- a b 0\n- b c 0\n- c a 1\n.end_kiss\n"


@pytest.mark.parametrize(
    ("codes", "options", "cause"),
    [
        ("00 01 01", ["-e", "custom"], "m.blif:11: duplicate code: 'b' and 'c' have 01"),
        ("00 01", ["-e", "custom"], "the custom code of 'c' is missing"),
        ("00 01 100", ["-e", "custom"], "m.blif:11: codes of unequal width"),
        ("", ["-e", "hamming2", "--safe", "correct"], "--safe correct needs -e hamming3"),
        ("", ["--safe", "correct"], "--safe correct needs -e hamming3"),
    ],
)
def test_exit_2(tmp_path, codes, options, cause):
    lines = "".join(f".code {s} {code}\n" for s, code in zip("abc", codes.split(), strict=False))
    (path := tmp_path / "m.blif").write_text(TABLE + lines)
    result = run_cli("prove", path, *options)
    assert result.exit_code == 2
    assert cause in result.stderr
