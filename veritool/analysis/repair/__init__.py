"""What would let a denied call through. Every way that is offered has been replayed."""

from veritool.analysis.repair.report import Repair, Way
from veritool.analysis.repair.search import repair

__all__ = ["Repair", "Way", "repair"]
