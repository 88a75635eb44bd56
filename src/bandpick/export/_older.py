"""Model formats 1 and 2, converted when they are read. No other file knows them.

Both hold one chain: the `preprocessing`, the `columns` that the `equation` takes, and the equation itself. That is one
linear step in format 1, and a list of `steps` in format 2.
"""

from typing import Any

import numpy as np

from bandpick.export._graph import MOST_COLUMNS, MOST_STEPS, chained
from bandpick.export._program import VERSION
from bandpick.export.steps import count, narrowed, read_steps


def converted(document: dict[str, Any]) -> dict[str, Any]:
    """Return the document in today's format."""
    if document["version"] == VERSION:
        return document
    fields = dict(document)
    preprocessing, equation = fields.pop("preprocessing"), fields.pop("equation")
    bands = equation["bands"]
    if document["version"] == 1:
        model = [{"step": "linear", "coefficients": equation["coefficients"], "intercepts": equation["intercepts"]}]
    else:  # here only the columns that the outputs depend on count as bands
        model = equation["steps"]
        count("the number of steps", len(model), 1, MOST_STEPS)
        steps = read_steps(model, count("the number of columns", len(equation["columns"]), 1, MOST_COLUMNS))
        bands = [bands[term] for term in narrowed(steps, np.arange(steps[-1].n_outputs))[1]]
    program = chained([*preprocessing, {"step": "take", "columns": equation["columns"]}, *model])
    # No cloud mask was applied when these models were fitted, and most of them cannot fill the gaps that one leaves.
    return fields | {"version": VERSION, "bands": bands, "scene": {"masks": False}} | program
