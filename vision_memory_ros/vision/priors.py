"""What is known before anything is taught. `benchmarks/priors.py` fits it."""

import json
from pathlib import Path

import numpy as np

FILE = Path(__file__).with_suffix(".json")
_FITTED = {name: np.array(values, np.float32) for name, values in json.loads(FILE.read_bytes()).items()}

# What the details of all patches have in common.
MEAN_DETAIL = _FITTED["mean_detail"]
# Its product with a token is about 1 on a hand and 0 elsewhere.
HAND = _FITTED["hand"]
# A weight for each of `discover.cues`.
PROMINENCE = _FITTED["prominence"]
