"""Tables: a row for each athlete and day with a column for each metric, or the long form."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime, time
from functools import partial
from itertools import filterfalse

from device_adapters import columns
from device_adapters.adapter import MALFORMED, Adapter, Export
from device_adapters.athletes import athlete_id
from device_adapters.columns import ATHLETE, DAY, LAST_NAME, METRIC
from device_adapters.dates import Dates, read_time
from device_adapters.faults import UnreadableError
from device_adapters.layout import Layout
from device_adapters.long_table import unescape
from device_adapters.numbers import is_blank
from device_adapters.options import FileOptions
from device_adapters.sheets import Preview, Row, Sheet, key, read_sheets
from device_adapters.totals import Totals
from twin_runtime.domain.catalogue import Aggregation, TimeOfDay
from twin_runtime.domain.profile import SCORE


def _is_aware(keys: Sequence[str]) -> bool:
    return list(keys[:2]) == ["timestamp", "device_id"] or list(keys[:3]) == [
        "id",
        "timestamp",
        "device_id",
    ]


def _is_header(options: FileOptions, keys: Sequence[str]) -> bool:
    days = columns.candidates(DAY, keys, options)
    if _is_aware(keys) or not days or sum(map(bool, keys)) < 2:
        return False
    roles = (ATHLETE, LAST_NAME, METRIC, SCORE, columns.RPE)
    if any(columns.candidates(role, keys, options) for role in roles):
        return True
    others = [name for column, name in enumerate(keys) if name and column not in days]
    if options.standalone:  # a title such as "Date, 4 May 2026" is no header
        return not any(name[0].isdigit() for name in others)
    return any(columns.metric_named(name, options) for name in others)


def _recognises(preview: Preview, options: FileOptions) -> bool:
    return preview.has_header(partial(_is_header, options))


def names_athletes(preview: Preview, options: FileOptions) -> bool:
    """Whether it is a squad's table, and so no part of one person's archive."""
    return preview.has_header(
        lambda keys: _is_header(options, keys) and not {"athlete", "player"}.isdisjoint(keys)
    )


def why_not(preview: Preview) -> str:
    """Why a file was not recognised."""
    if not preview.head.strip():
        return "the file is empty"
    if preview.file.path.suffix.lower() in (".xls", ".ods", ".numbers"):
        return "this kind of spreadsheet is not read; save it as xlsx or CSV"
    if preview.has_header(_is_aware):
        return "AWARE's raw sensor rows are not read; turn them into daily features with RAPIDS"
    if preview.has_fields("dateTime", "value"):
        return "a Fitbit series is known only by its name, such as steps-2026-05-04.json"
    if preview.is_json or preview.text.lstrip().startswith("<"):
        return "not a known format"
    if preview.file.path.suffix.lower() in (".json", ".jsonl"):
        return "not valid JSON: it does not start with an object or an array of them"
    return (
        "not a known format. A table needs a header with a column for the day and one for a "
        "metric; name yours with --column, like --column 'Training date=day'"
    )


def _read(export: Export) -> None:
    # With no team, a title such as "Date, printed" passes for a header. A surer one comes first.
    file, is_sure = export.files[0], partial(_is_header, replace(export.options, standalone=False))
    is_header = (
        is_sure if Preview(file).has_header(is_sure) else partial(_is_header, export.options)
    )
    for sheet in read_sheets(file, is_header):
        _TableReader(export, sheet).read()


class _TableReader:
    def __init__(self, export: Export, sheet: Sheet) -> None:
        self.export, self.sheet, self.options = export, sheet, export.options
        self.layout = Layout(sheet, export)
        self.dates = Dates(sheet.cells(self.layout.day), self.options.mapping.date_order)
        # Midnight on every row, in any zone, is how programs write a plain date.
        clocks = map(self.dates.clock, set(sheet.cells(self.layout.day)))
        self.has_times = any(clock and clock.replace(tzinfo=None) != time() for clock in clocks)
        self.ids: dict[str, str] = {}
        self.filled: dict[str, set[str]] = defaultdict(set)

    def read(self) -> None:
        days: dict[str, set[date]] = defaultdict(set)
        for row in filterfalse(self._is_footnote, self.sheet.distinct_rows()):
            with self.export.reading(place := self.sheet.place_of(row)):
                self.sheet.check_width(row)
                if totals := self._totals(row):
                    day, moment = self._when(row, totals, place)
                    self._read_cells(row, totals, day, moment, place)
                    if moment is None and not self.layout.is_long:
                        days[totals.athlete].add(day)
        # A cell that was emptied is withdrawn. A column never filled for someone says nothing.
        for athlete, listed in days.items():
            for day in sorted(listed):
                self.export.totals(athlete).lacks(day, sorted(self.filled[athlete]))

    def _is_footnote(self, row: Row) -> bool:
        """A row of totals or averages under the table."""
        label = key(next(filter(None, row.cells)))
        dateless = is_blank(row.cell(self.layout.day)) or row.cell(self.layout.day).isalpha()
        return dateless and (label in ("total", "totals", "sum", "average", "mean", "avg"))

    def _totals(self, row: Row) -> Totals | None:
        if not self.layout.athlete:
            return self.export.totals()
        name = unescape(" ".join(" ".join(map(row.cell, self.layout.athlete)).split()))
        if not name:
            raise UnreadableError("no athlete")
        if (spelling := name.casefold()) not in self.ids:
            self.ids[spelling] = athlete_id(name, self.options)
        athlete, asked = self.ids[spelling], self.options.athlete
        wanted = asked is None or asked.casefold() in (spelling, athlete)
        return self.export.totals(athlete) if wanted else None

    def _when(self, row: Row, totals: Totals, place: str) -> tuple[date, datetime | None]:
        day, clock = self.dates.read(row.cell(self.layout.day), place)
        if clock is None or not self.has_times:
            clock = read_time(row.cell(self.layout.time))
        moment = None if clock is None else totals.local(datetime.combine(day, clock), place)
        day = moment.date() if moment else day
        if not self.layout.is_empty(row):
            totals.check_day(day)
        return day, moment

    def _read_cells(
        self, row: Row, totals: Totals, day: date, moment: datetime | None, place: str
    ) -> None:
        for name, read in self.layout.cells(row):
            try:
                value = read(row)
                if value is not None and name == SCORE:
                    totals.score(day, int(value), place)
                elif value is not None:
                    self._put(totals, day, moment, name, value, place)
                    self.filled[totals.athlete].add(name)
            except MALFORMED as error:
                self.export.report_error(place, error, name)
                totals.unread(day, [name])

    def _put(
        self,
        totals: Totals,
        day: date,
        moment: datetime | None,
        name: str,
        value: float,
        place: str,
    ) -> None:
        """Store a value. A second row for one day is a second session, check-in or correction."""
        metric = self.options.profile.by_name.get(name)
        earlier = totals.get(day, name)
        is_part = metric and (metric.time_of_day is TimeOfDay.SESSION or "meal" in self.sheet.keys)
        if metric and earlier is not None and metric.aggregation is Aggregation.MAX:
            value = max(value, earlier)
        if metric and moment and metric.time_of_day is TimeOfDay.MORNING:
            totals.check_in(moment, {name: value}, place)
        elif metric and metric.accumulates and (moment or is_part):
            totals.add(day, {name: value}, place)
        else:
            if earlier not in (None, value) and not moment:
                self.export.report(place, f"{name}: a second value for {day} replaces the first")
            totals.put(day, {name: value}, place)


ADAPTER = Adapter("table", "table", _recognises, _read, has_own_metrics=True)
