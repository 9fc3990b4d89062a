"""Ordering two tags that differ only in what they are built on, such as `ubuntu20.04` or `bookworm`."""

import re

_PLATFORM = re.compile(
    r"(?<![a-z])(ubuntu|debian|centos|rockylinux|ubi|alpine|cuda|cudnn|rocm|python|py|jdk)-?(\d+(?:\.\d+)*)"
)
_DEBIAN = ("jessie", "stretch", "buster", "bullseye", "bookworm", "trixie", "forky")
_UBUNTU = ("trusty", "xenial", "bionic", "focal", "jammy", "noble", "resolute")
_CODENAMES = {
    **{name: f"debian{8 + index}" for index, name in enumerate(_DEBIAN)},
    **{name: f"ubuntu{14 + 2 * index}.04" for index, name in enumerate(_UBUNTU)},
}


def compare(left: str, right: str) -> int | None:
    """Compares the platforms that two tags name.

    The result is negative where `left` is on older ones, positive where on newer ones, and otherwise None.
    """
    shape, ours = _split(left)
    other_shape, theirs = _split(right)
    if shape != other_shape or list(map(len, ours)) != list(map(len, theirs)):
        return None
    orders = {1 if one > other else -1 for one, other in zip(ours, theirs, strict=True) if one != other}
    return orders.pop() if len(orders) == 1 else None


def _split(tag: str) -> tuple[str, list[tuple[int, ...]]]:
    """Returns the tag without its platforms' numbers, and those numbers."""
    tag = re.sub("[a-z]+", lambda word: _CODENAMES.get(word[0], word[0]), tag)
    numbers = [tuple(map(int, number.split("."))) for _, number in _PLATFORM.findall(tag)]
    return _PLATFORM.sub(r"\1", tag), numbers
