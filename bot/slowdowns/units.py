"""Bringing units to seconds, bytes and rates per second."""

import re
import unicodedata
from functools import lru_cache

_SECONDS = {
    spelling: factor
    for spellings, factor in {
        "ps picosecond": 1e-12,
        "ns nsec nanosecond nano": 1e-9,
        "us \u03bcs usec \u03bcsec microsecond micro": 1e-6,
        "ms msec millisecond milli": 1e-3,
        "s sec second": 1.0,
        "min minute": 60.0,
        "h hr hour": 3600.0,
    }.items()
    for singular in spellings.split()
    for spelling in (
        (singular,) if singular.endswith("s") or len(singular) == 1 else (singular, singular + "s")
    )
}
_BYTES = {
    spelling: float(factor)
    for power, prefix in enumerate(("", "kilo", "mega", "giga", "tera"))
    for spelling, factor in (
        (f"{prefix[:1]}ib" if prefix else "b", 1024**power),
        (f"{prefix[:1]}b", 1000**power),
        (f"{prefix}byte", 1000**power),
        (f"{prefix}bytes", 1000**power),
    )
}
_RATES = {"hz": "ops/s", "fps": "frames/s", "qps": "queries/s", "rps": "req/s", "tps": "transactions/s"}
_RATES |= {f"{prefix}flops": f"{prefix.upper()}FLOP/s" for prefix in ("", "m", "g", "t")}
_PER = re.compile(r"/|[ _]per[ _]", re.I)


@lru_cache(maxsize=256)
def normalise(unit: str) -> tuple[float, str]:
    """Returns the standard unit, after the factor that leads to it: `ops/ms` gives (1000, "ops/s")."""
    unit = unicodedata.normalize("NFKC", unit).strip().removesuffix(".")
    top, *rest = (part.strip() for part in _PER.split(unit, maxsplit=1))
    bottom = rest[0].lower() if rest else ""
    if top.lower() in _SECONDS and bottom not in _SECONDS:
        return _SECONDS[top.lower()], "s"
    if unit.lower() in _RATES:
        return 1.0, _RATES[unit.lower()]
    factor = 1.0
    if top.lower() in _BYTES and not re.fullmatch("[kKMGT]b", top):  # those are bits
        factor = _BYTES[top.lower()]
        top = "B"
    if bottom in _SECONDS:
        factor = factor / _SECONDS[bottom]
        bottom = "s"
    return factor, f"{top}/{bottom}" if bottom else top


def is_known(unit: str) -> bool:
    """Whether this is a time, a size or a rate."""
    standard = normalise(unit)[1]
    return standard in ("s", "B") or standard.endswith(("/s", "/op", "/iter"))
