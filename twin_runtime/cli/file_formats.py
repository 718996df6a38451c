"""The device adapters, in the shape in which the web app asks for them."""

import re
from collections.abc import Callable, Iterable, Mapping
from datetime import date
from typing import TextIO

from device_adapters.faults import Problem, UnsettledError
from device_adapters.long_table import write_long_table
from device_adapters.options import FileMapping, FileOptions
from twin_runtime.domain.days import Day
from twin_runtime.domain.errors import InputError
from twin_runtime.service.coaching.files import Order, Read


class AdapterFormats:
    def read(self, order: Order, progress: Callable[[int, int], None]) -> Read:
        from device_adapters.files import read_files  # only the worker needs the readers

        members = order.members.values()
        try:
            options = FileOptions(
                order.team.zone,
                order.athlete,
                order.team.profile,
                own_zones={one.id: one.own_zone for one in members if one.own_zone},
                names={one.id: one.name for one in members},
                mapping=FileMapping.parse(order.mapping),
            )
            read = list(read_files(order.paths, options, order.now, progress))
        except InputError as error:
            option = error.option if isinstance(error, UnsettledError) else ""
            return Read(fault=_without_flags(str(error)), option=option)
        return Read(
            [(one.athlete, one.item, one.place) for one in read if not isinstance(one, Problem)],
            [(one.place, _without_flags(one.reason)) for one in read if isinstance(one, Problem)],
        )

    def write_table(self, athletes: Iterable[tuple[str, Mapping[date, Day]]], out: TextIO) -> None:
        write_long_table(athletes, out)


def _without_flags(message: str) -> str:
    """A message ends by naming the command line's option, where the page shows a form."""
    clauses = re.split(r"(?<=[.?;])\s+", message)
    kept = [clause for clause in clauses if not re.search(r"(^|\s)--[a-z]", clause)]
    return " ".join(kept or clauses).removesuffix(";")


FILE_FORMATS = AdapterFormats()
