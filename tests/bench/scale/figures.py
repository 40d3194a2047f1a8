"""What the workloads share: their figures, and the checks on their own work."""

from dataclasses import dataclass


class Failed(Exception):
    """The system did not do the work, so its figures do not count."""


@dataclass
class Figure:
    name: str
    value: float
    unit: str
    target: str = ""  # at full size, in words


def check(ok: object, complaint: str) -> None:
    if not ok:
        raise Failed(complaint)
