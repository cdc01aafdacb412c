"""Prints, for each history in a JSON file, the places at which `ruptures` finds a new level."""

import json
import sys
from pathlib import Path

import numpy as np
import ruptures

NOISE = 0.02

found = []
for history in json.loads(Path(sys.argv[1]).read_text()):
    search = ruptures.Pelt(model="l2", min_size=3, jump=1).fit(np.log(history) / NOISE)
    found.append([int(end) for end in search.predict(pen=4 * np.log(len(history)))[:-1]])
print(json.dumps(found))
