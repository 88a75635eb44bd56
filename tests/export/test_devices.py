"""The C file on a small processor, and in builds that are not safe."""

import shutil
import subprocess

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression

from bandpick import Dataset, ExportedModel
from bandpick.export import calibrated

X = np.random.default_rng(0).uniform(1, 2, (100, 18))
Y = X @ np.arange(18)
MAIN = """
#include <avr/io.h>
#include <avr/sleep.h>
#include "model.c"
int main(void) {
    const char *text = bandpick_self_test() ? "failed\\n" : "passed\\n";
    UCSR0B = 1 << TXEN0;
    for (; *text; UDR0 = *text++) loop_until_bit_is_set(UCSR0A, UDRE0);
    loop_until_bit_is_set(UCSR0A, TXC0);
    sleep_mode();
}
"""


def exported(X):
    dataset = Dataset(X, Y)
    document = ExportedModel.from_pipeline(LinearRegression().fit(X, Y), dataset).document
    verdict = {"outcome": "select", "metric": "rmse", "error": 1}
    return ExportedModel(calibrated(document | {"verdict": verdict}, dataset, (Y + np.sin(Y))[None], []))


def run(program, *arguments, folder):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    return subprocess.run([program, *arguments], capture_output=True, text=True, cwd=folder, timeout=60)


@pytest.mark.parametrize("precision", ["single", "double"])
def test_18_bands_and_the_self_test_run_on_an_atmega328p(precision, tmp_path):
    exported(X).write_c(tmp_path / "model.c", precision=precision)
    (tmp_path / "main.c").write_text(MAIN)
    flags = ["-mmcu=atmega328p", "-std=c99", "-Os", "-Wall", "-Werror"]
    built = run("avr-gcc", *flags, "main.c", "-lm", "-o", "main.elf", folder=tmp_path)
    assert built.returncode == 0, built.stderr
    flash, data, zeroed = map(int, run("avr-size", "main.elf", folder=tmp_path).stdout.split()[6:9])
    assert flash + data < 16_000 and data + zeroed < 200
    done = run("simavr", "-m", "atmega328p", "-f", "16000000", "main.elf", folder=tmp_path)
    assert "passed" in done.stdout + done.stderr


def test_a_double_of_32_bits_is_refused_where_it_is_not_accurate_enough(tmp_path):
    exported(X + 1e5).write_c(tmp_path / "model.c")
    assert "needs a double of 64 bits" in run("avr-gcc", "-mmcu=atmega328p", "-c", "model.c", folder=tmp_path).stderr


@pytest.mark.parametrize("flag", ["-Ofast", "-ffast-math", "-ffinite-math-only"])
def test_a_build_that_cannot_see_nan_fails(flag, tmp_path):
    exported(X).write_c(tmp_path / "model.c")
    built = run("cc", flag, "-c", "model.c", folder=tmp_path)
    assert built.returncode and "tests for NAN" in built.stderr
