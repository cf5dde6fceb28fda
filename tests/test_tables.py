import numpy as np
import pandas as pd

from benchmap import tables


def test_a_large_table_is_written_byte_for_byte_as_pandas_would(tmp_path):
    rng, rows = np.random.default_rng(0), 45_000
    odd = [0.0, -0.0, np.nan, np.inf, -np.inf, 1, 1e-4, 1e-5, 1e9 - 0.5, 1e15, 1e16, 1e22, 5e-324, 0.1 + 0.2]
    texts = ["plain", "", None, " a ", "a,b", 'a "b"', "a\nb", "a\rb", "é中", "NA", "007"]
    columns = {
        "any magnitude": rng.normal(size=rows) * 10.0 ** rng.integers(-25, 25, rows),
        "short": rng.normal(size=rows).round(3),
        'odd, "floats"': rng.choice(odd, rows),
        "count": rng.integers(-5, 10**12, rows),
        "flag": rng.random(rows) < 0.5,
        "empty": np.nan,
        "no text": pd.array([None] * rows, "str"),
        "text": pd.array(rng.choice(np.array(texts, object), rows), "str"),
    }
    table = pd.concat([pd.DataFrame(columns), pd.DataFrame(columns)[:7]])
    tables.write(table, tmp_path / "table.csv")
    assert (tmp_path / "table.csv").read_bytes() == table.to_csv(index=False, lineterminator="\n").encode()
