"""Puts a model's answers beside the columns that the user gave."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd

from greedyq.prediction.tables import Rows


def beside_questions(
    rows: Rows, answers: Mapping[str, Any], counts: Any = 1, left_out: Collection[int] = ()
) -> pd.DataFrame:
    """Repeat each row for its `counts` answers. `left_out` has columns that a table cannot show, such as graphs.

    An answer keeps its name. A user's column of the same name, or of an earlier column's, gets a number: `rank (2)`.
    """
    repeated = np.arange(len(rows)).repeat(counts)
    columns: dict[str, pd.Series] = {}
    for at, cells in enumerate(rows.as_given()):
        if at in left_out:
            continue
        name = given_name = rows.table.names[at]
        copy = 1
        while name in answers or name in columns:
            copy += 1
            name = f"{given_name} ({copy})"
        columns[name] = cells.iloc[repeated].reset_index(drop=True)
    return pd.DataFrame({**columns, **answers})
