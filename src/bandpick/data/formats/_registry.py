"""The known formats, and which of them a file is in."""

import codecs
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from bandpick.data.formats._envi import read_envi_library
from bandpick.data.formats._field import ASD_SIGNATURE, read_asd, read_sed, read_sig
from bandpick.data.formats._foss import read_foss
from bandpick.data.formats._jcamp import read_jcamp
from bandpick.data.formats._matlab import read_mat
from bandpick.data.formats._opus import read_opus
from bandpick.data.formats._parquet import read_parquet
from bandpick.data.formats._perkin_elmer import SP_SIGNATURE, read_sp
from bandpick.data.formats._r import read_r
from bandpick.data.formats._spc import read_spc
from bandpick.data.formats._table import Hints, Table
from bandpick.data.formats._text import read_text
from bandpick.data.formats._thermo import SPA_SIGNATURE, read_spa
from bandpick.data.formats._variables import read_npy
from bandpick.data.formats._workbook import read_workbook


class FileFormat(NamedTuple):
    name: str
    extensions: str  # a regular expression
    read: Callable[[Path, Hints], list[Table]]
    is_instrument: bool = False  # whether such a file holds spectra and never a table of targets
    signature: bytes | None = None  # a regular expression for its start, which outweighs the extension


TEXT = FileFormat("delimited text", r"csv|tsv|txt|dat|dpt|prn|asc", read_text)
# Where a folder holds as many spectra in one format as in another, the one that comes first here is read.
FORMATS = (
    FileFormat("JCAMP-DX", r"j?dx|jcm|jcamp", read_jcamp, True, rb"(?is)(\xef\xbb\xbf)?\s*##TITLE *=.*##JCAMP"),
    FileFormat("Galactic SPC", r"spc", read_spc, True),
    FileFormat("Bruker OPUS", r"\d+", read_opus, True, rb"\x0a\x0a\xfe\xfe"),
    TEXT,
    FileFormat("Excel", r"xls[xm]?", read_workbook),
    FileFormat("NumPy", r"npy", read_npy),
    FileFormat("MATLAB", r"mat", read_mat),
    FileFormat("R", r"rdata|rda|rds", read_r),
    FileFormat("Parquet", r"parquet|pq", read_parquet, signature=rb"PAR1\x15"),
    FileFormat("ASD", r"asd", read_asd, True, ASD_SIGNATURE),
    FileFormat("Spectral Evolution", r"sed", read_sed, True),
    FileFormat("SVC", r"sig", read_sig, True, rb"/\*\*\* Spectra Vista"),
    FileFormat("Thermo SPA", r"spa", read_spa, True, SPA_SIGNATURE),
    FileFormat("PerkinElmer SP", r"sp", read_sp, True, SP_SIGNATURE),
    FileFormat("FOSS NIR and CAL", r"nir|cal", read_foss, True),
    FileFormat("ENVI spectral libraries", r"sli|hdr", read_envi_library, True),
)
FORMAT_NAMES = f"{', '.join(known.name for known in FORMATS[:-1])} and {FORMATS[-1].name}"
_NO_TABLES = r"ods|xlsb|numbers|zip|gz|npz|pkl|pickle|h5|json|pdf|docx?|bandpick"  # though some start as text does
_CONTROL = re.compile(rb"[\0-\x08\x0e-\x19\x1c-\x1f]")


def format_of(path: Path) -> FileFormat | None:
    start, extension = _start(path, 512), path.suffix[1:].lower()
    by_content = (known for known in FORMATS if known.signature and re.match(known.signature, start))
    by_name = next((known for known in FORMATS if re.fullmatch(known.extensions, extension)), None)
    if extension in ("nir", "cal", "sp") and not re.match(rb"[\1\2]\0|PEPE", start):  # other programs use these too
        by_name = None
    return next(by_content, by_name)


def is_binary(path: Path) -> bool:
    """Text has few control characters, except that UTF-16 and UTF-32 put zeros between the others."""
    start = _start(path, 65536).rstrip(b"\0")
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)):
        return False
    low_bytes = (
        (start, start[::2], start[1::2], start[::4], start[3::4]) if 3 * start.count(0) > len(start) else (start,)
    )
    return all(len(_CONTROL.findall(part)) > 2 + 0.02 * len(part) for part in low_bytes)


def _start(path: Path, n_bytes: int) -> bytes:
    with path.open("rb") as file:
        return file.read(n_bytes)


def parse_file(path: Path, hints: Hints) -> list[Table]:
    """Parse every sheet, variable or block. Text with an unknown extension is taken for a delimited table."""
    if not path.stat().st_size:
        raise ValueError(f"{path.name} is empty.")
    known = format_of(path) or TEXT
    if known is TEXT and (
        re.fullmatch(_NO_TABLES, path.suffix[1:].lower()) or (not hints.encoding and is_binary(path))
    ):
        raise ValueError(
            f"The format of {path.name} is unknown. bandpick reads {FORMAT_NAMES}. Save the table as CSV or as "
            "an .xlsx workbook, or export the spectra as JCAMP-DX."
        )
    if not (tables := known.read(path, hints)):
        raise ValueError(f"{path.name} holds no table.")
    return tables
