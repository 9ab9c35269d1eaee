"""What the evidence holds, read in several ways. Each is worked out when a check first needs it."""

from __future__ import annotations

from functools import cached_property

from veritool.answers.documents.figures import Figures
from veritool.answers.documents.index import Index
from veritool.answers.documents.records import Records
from veritool.answers.documents.states import States
from veritool.answers.documents.versions import Versions
from veritool.answers.documents.workings import Workings


class Holdings(Index):
    @cached_property
    def figures(self) -> Figures:
        return Figures(self)

    @cached_property
    def records(self) -> Records:
        return Records(self)

    @cached_property
    def workings(self) -> Workings:
        return Workings(self.records, self.figures)

    @cached_property
    def versions(self) -> Versions:
        return Versions(self.records)

    @cached_property
    def states(self) -> States:
        return States(self, self.records, self.versions.replaced)
