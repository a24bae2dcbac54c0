"""Reading the source packages, and writing the built-in files."""

import io
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

ROOT = Path(__file__).parents[2]
GENE_DATABASE = ("org.Hs.eg.db", "extdata/org.Hs.eg.sqlite")
GO_DATABASE = ("GO.db", "extdata/GO.sqlite")


def run_r(code: str) -> str:
    return subprocess.run(
        ["Rscript", "-e", code], capture_output=True, check=True, text=True
    ).stdout


def r_table(setup: str, table: str) -> pd.DataFrame:
    text = run_r(f"suppressMessages({{{setup}}}); write.csv({table})")
    return pd.read_csv(io.StringIO(text), index_col=0, dtype=str)


def internal_table(library: Path, package: str, name: str) -> pd.DataFrame:
    """Return a table that an R package keeps for itself. The package need not be able to load."""
    store = (library / package / "R" / "sysdata").as_posix()
    return r_table(f'invisible(lazyLoad("{store}"))', name).fillna("").reset_index(drop=True)


def package_file(package: str, name: str) -> str:
    return run_r(f'cat(system.file("{name}", package = "{package}", mustWork = TRUE))')


def query(database: tuple[str, str], sql: str) -> pd.DataFrame:
    with closing(sqlite3.connect(f"file:{package_file(*database)}?mode=ro", uri=True)) as link:
        return pd.read_sql(sql, link)


def write_parquet(table: pd.DataFrame, name: str, **metadata: str) -> None:
    """Write `reportgen/data/NAME.parquet`. Lists of rows are sorted, so their steps are stored."""
    columns = pa.Table.from_pandas(table, preserve_index=False).replace_schema_metadata(metadata)
    lists = [field.name for field in columns.schema if pa.types.is_list(field.type)]
    target = ROOT / "reportgen" / "data" / f"{name}.parquet"
    target.parent.mkdir(exist_ok=True)
    pq.write_table(
        columns,
        target,
        compression="zstd",
        compression_level=19,
        use_dictionary=False,
        column_encoding={f"{column}.list.element": "DELTA_BINARY_PACKED" for column in lists},
    )
