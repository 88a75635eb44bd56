"""The text header of an ENVI file, which may describe an image or a spectral library."""

import re
from pathlib import Path
from typing import Self

# The possessive quantifiers keep the time linear in the length of a damaged file.
_ENTRY = re.compile(r"^([^=;\n]++)=(?:\s*+\{([^{}]*+)\}|(.*+))", re.MULTILINE)
_MOST_BYTES = 50_000_000


class EnviHeader(dict[str, str]):
    """The entries without their braces, under keys such as "band names"."""

    @classmethod
    def read(cls, path: Path) -> Self:
        """Another program's file with the ending .hdr gives no entries."""
        with path.open("rb") as file:
            stored = b"\n".join(file.read(_MOST_BYTES).splitlines())
        try:
            text = stored.decode("utf-8-sig")
        except UnicodeDecodeError:
            text = stored.decode("cp1252", "replace")
        entries = _ENTRY.findall(text) if text.lstrip().upper().startswith("ENVI") else []
        return cls(
            {" ".join(key.replace("_", " ").lower().split()): (braced or bare).strip() for key, braced, bare in entries}
        )

    @property
    def is_library(self) -> bool:
        return "spectral lib" in self.get("file type", "").lower()

    def listed(self, key: str) -> list[str]:
        """Return the items of a list, or none if the entry is absent."""
        text = self.get(key, "").removesuffix(",")
        return [item.strip() for item in text.split(",")] if text else []
