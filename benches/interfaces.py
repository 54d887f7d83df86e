"""Times one call of the Python package for interfaces.rs, on a frame that is already in memory.

The arguments are the words of the command.
"""

import sys
import time
import warnings

import pandas as pd

import hsmhs

command, *words = sys.argv[1:]
first_flag = next(place for place, word in enumerate([*words, "--"]) if word.startswith("--"))
inputs, flags = words[:first_flag], words[first_flag:]
options = {name[2:]: value for name, value in zip(flags[::2], flags[1::2], strict=True)}
warnings.simplefilter("ignore")


def table(path):
    return pd.read_csv(path) if path.endswith(".csv") else path


if command in ("query", "predict", "compare"):
    folder, *tables = inputs
    tables = [table(path) for path in tables]

    def call():
        return getattr(hsmhs.load(folder), command)(*tables, **options)

else:
    data = table(inputs[0])
    arguments = [options.pop(name) for name in ["class"] if name in options]
    arguments += [int(options.pop(name)) for name in ["rows"] if name in options]

    def call():
        return getattr(hsmhs, command)(data, *arguments, quiet=True, **options)


assert hsmhs.run, "imported before the clock starts"
start = time.perf_counter()
call()
print(time.perf_counter() - start)
