"""conda's notation for a requirement."""

import re

from bot.dependencies.pins import Pin
from bot.dependencies.readers import requirements

_SPEC = re.compile(r"(?:[\w./-]++::)?([A-Za-z_][\w.-]*+)(?:\s*+([=<>~!].*)|\s++(\d\S*+)(?:\s++\S++)?)")


def parse(spec: str) -> list[Pin]:
    """Reads a pin such as `numpy=1.26`, `conda-forge::numpy>=1.20,<2` or `numpy 1.26.* py311_0`."""
    match = _SPEC.fullmatch(spec.strip())
    return [requirements.pin(match[1], match[2] or f"={match[3]}", bare="=")] if match else []
