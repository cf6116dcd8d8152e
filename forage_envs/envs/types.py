"""The types in Gymnasium's and PettingZoo's signatures."""

from typing import Any

import numpy as np

from forage_envs.layout import Array

type Setting = Any  # a value that Gymnasium passes through by name, so that only its receiver knows its type
Options = dict[str, Setting]
Info = dict[str, Setting]
Observation = np.int64 | Array  # a state's number, or its coordinates
