"""Tells a file's format from its first bytes, since a stored upload has no name."""

import codecs
import re
from enum import StrEnum

from clinrank.core.errors import InputError


class Format(StrEnum):
    TEXT = "delimited"
    JSON = "json"
    ARFF = "arff"
    WORKBOOK = "spreadsheet"
    PARQUET = "parquet"
    SAS = "sas"
    SAS_TRANSPORT = "sas_transport"
    SPSS = "spss"
    STATA = "stata"


_STARTS = {
    Format.WORKBOOK: rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    # PAR1 is also a gene, which may head a column.
    Format.PARQUET: rb"PAR1[^\w,;\t| ]",
    Format.SAS: rb"\x00{12}\xc2\xea\x81\x60\xb3\x14\x11\xcf",
    Format.SAS_TRANSPORT: rb"HEADER RECORD\*{7}LIB",
    Format.SPSS: rb"\$FL[23]",
    Format.STATA: rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01",
}
_FOREIGN = {
    "a PDF document": rb"%PDF",
    "an image": rb"\x89PNG|\xff\xd8\xff",
    "an archive other than gzip or zip": rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!",
    "an archive inside an archive": rb"\x1f\x8b",
    "a tar archive": rb"(?s).{257}ustar( {2})?\x00",
    "a SAS CPORT library, which only SAS can read": rb"\*\*COMPRESSED\*\*",
    "an SPSS portable file": rb"(?s).{,200}SPSS PORT FILE",
    "a Python pickle": rb"\x80[\x02-\x05]",
    "a SQLite database": rb"SQLite format",
    "an Arrow file": rb"ARROW1\x00",
    "an R object": rb"RD[AX]\d\n|X\n\x00\x00",
    "HTML or XML": rb"(?i)(\xef\xbb\xbf)?\s*<(\?xml|!doctype|html|table)",
}
_CONTROLS = bytes(set(range(1, 32)) - set(b"\t\n\r\x1b\x01\x1f"))
_BINARY_SAMPLE = 4096
# Blanks, code fences, comments, and the column name that SQL Server puts above its JSON.
AROUND_JSON = r"(?m:\s|^```\w*|^//.*|^JSON_F52E2B61[\w-]*)*+"
# `[age],[sex]` is how SQL Server heads a CSV file.
_JSON = re.compile(AROUND_JSON.encode() + rb"""(\[\s*([{\["\]]|$)|\{\s*["}])""")
_ARFF = re.compile(rb"(\s*%[^\r\n]*[\r\n])*+\s*@relation\b", re.IGNORECASE)


def format_of(head: bytes) -> Format:
    """`TEXT` stands for any text, which `text_format_of` tells apart once it is decoded."""
    for format, start in _STARTS.items():
        if re.match(start, head):
            return format
    for kind, start in _FOREIGN.items():
        if re.match(start, head):
            raise unsupported(kind)
    sample = head[:_BINARY_SAMPLE]
    wide = sample.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or b"\0" in sample[:4]
    if not wide and len(sample.translate(None, _CONTROLS)) < 0.95 * len(sample) - 4:
        raise unsupported("binary data of an unknown kind")
    return Format.TEXT


def text_format_of(head: bytes) -> Format:
    head = head.removeprefix(codecs.BOM_UTF8)
    return Format.JSON if _JSON.match(head) else Format.ARFF if _ARFF.match(head) else Format.TEXT


def unsupported(kind: str) -> InputError:
    formats = "delimited text, Parquet, Excel, JSON, ARFF, SAS, SPSS or Stata"
    return InputError("unsupported_format", f"The file is {kind}. Send {formats}.")
