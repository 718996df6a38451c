"""Files, folders and ZIPs in; readings, scores and problems out."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from datetime import date, datetime
from pathlib import Path, PurePosixPath
from zoneinfo import ZoneInfo

from device_adapters import table
from device_adapters.adapter import Adapter, Export
from device_adapters.athletes import athlete_id, folder_name, pmdata_folder
from device_adapters.faults import Problem, UnreadableError
from device_adapters.inputs import InputFile, find_files
from device_adapters.options import FileMapping, FileOptions, Scale
from device_adapters.progress import Progress, watch
from device_adapters.registry import adapters
from device_adapters.sheets import Preview
from device_adapters.totals import Found
from twin_runtime.domain.errors import InputError
from twin_runtime.domain.profile import SCORE
from twin_runtime.domain.readings import Score

__all__ = ["FileMapping", "FileOptions", "Found", "Problem", "Scale", "read_files"]

UNNAMED = "athlete"
"""The id, where there is no team, of one person whose files do not name them."""

_PMDATA_ZONE = ZoneInfo("Europe/Oslo")
_DATA_SUFFIXES = (".csv", ".tsv", ".json", ".xml", ".xlsx", ".xls", ".ods", ".numbers")
_ARCHIVE_ROOT = re.compile(
    r"(?i)(fitbit|google health|apple_health_export|myfitbitdata)( ?\(?\d+\)?)?"
)
_ARCHIVE_FOLDER = re.compile(r"(?i)global export data|.*_googledata|heart rate variability")


def read_files(
    paths: Iterable[Path], options: FileOptions, now: datetime, progress: Progress | None = None
) -> Iterator[Found | Problem]:
    """Read every file that is recognised. Files are streamed, and only day totals are held.

    What stops a read (an ambiguity, a limit, no data at all) is raised as an InputError before
    anything is yielded, so nothing is ever half imported.
    """
    paths = [Path(path) for path in paths]
    problems: list[Problem] = []
    found: list[Found] = []
    with ExitStack() as stack:
        exports = _exports(_recognise(find_files(paths, stack), options, problems), options, now)
        finished = watch([export for _, export in exports], progress)
        for adapter, export in exports:
            with export.reading(export.files[0].place):
                adapter.read(export)
            finished(export)
            problems += export.problems
            found += _within_profile(export.found(adapter.source), adapter, options)
            export.athletes.clear()
    if not found:
        whose = f" for the athlete {options.athlete!r}" if options.athlete else ""
        summary = f"no readings were found{whose} in {', '.join(map(str, paths))}"
        raise InputError("\n".join([summary, *map(str, problems[:10])]))
    found = list(_one_version_each(found, problems))
    yield from problems
    yield from found


def _recognise(
    files: list[InputFile], options: FileOptions, problems: list[Problem]
) -> list[tuple[Adapter, InputFile]]:
    known: list[tuple[Adapter, InputFile]] = []
    unknown: list[tuple[InputFile, str]] = []
    nameless_tables = set()
    for file in files:
        preview = Preview(file)
        try:
            adapter = next((a for a in adapters() if a.recognises(preview, options)), None)
            if adapter is None:
                raise UnreadableError(table.why_not(preview))
        except UnreadableError as error:
            unknown.append((file, str(error)))
            continue
        known.append((adapter, file))
        if adapter is table.ADAPTER and file.depth and not table.names_athletes(preview, options):
            nameless_tables.add(file)

    # A vendor's archive holds hundreds of other files, many of which look like tables.
    archives = {root for a, file in known if a.joins_files and (root := _archive_root(file.path))}

    def is_extra(file: InputFile) -> bool:
        return file.depth > 0 and not archives.isdisjoint(_whole_takeout(file.path).parents)

    for file, reason in unknown:
        if file.depth == 0 or (file.path.suffix.lower() in _DATA_SUFFIXES and not is_extra(file)):
            problems.append(Problem(file.place, reason))
    return [(a, file) for a, file in known if not (file in nameless_tables and is_extra(file))]


def _whole_takeout(path: PurePosixPath) -> PurePosixPath:
    """Google splits a large archive into numbered ZIPs, which are still one export."""
    return PurePosixPath(re.sub(r"(takeout-\d{8}T\d{6}Z)[-\d]*(\.zip)?/", r"\1/", str(path)))


def _archive_root(path: PurePosixPath) -> PurePosixPath | None:
    path = _whole_takeout(path)
    roots = (folder for folder in path.parents[:4] if _ARCHIVE_ROOT.fullmatch(folder.name))
    families = (f.parent for f in path.parents[:2] if _ARCHIVE_FOLDER.fullmatch(f.name))
    return pmdata_folder(path) or next(families, None) or next(roots, None)


def _exports(
    known: list[tuple[Adapter, InputFile]], options: FileOptions, now: datetime
) -> list[tuple[Adapter, Export]]:
    groups: dict[tuple[Adapter, str | None, PurePosixPath], list[InputFile]] = {}
    for adapter, file in known:
        root = (_archive_root(file.path) or file.path.parent) if adapter.joins_files else file.path
        groups.setdefault((adapter, folder_name(file, options), root), []).append(file)
    several_people = len({name for _, name, _ in groups if name}) > 1
    # Two nameless exports from one vendor may well be two people's.
    one_person = max(Counter(a for a, name, _ in groups if not name).values(), default=1) == 1
    exports = []
    for (adapter, name, _), files in groups.items():
        owner = name and athlete_id(name, options)
        if options.athlete and owner and owner != options.athlete and several_people:
            continue
        owner = options.athlete or owner or (UNNAMED if options.standalone and one_person else None)
        zone = _PMDATA_ZONE if pmdata_folder(files[0].path) else None
        exports.append((adapter, Export(files, options, now, owner, zone)))
    return exports


def _within_profile(
    found: Iterable[Found], adapter: Adapter, options: FileOptions
) -> Iterator[Found]:
    """Leave out what a device measures but the team does not monitor."""
    keeps_all = options.standalone and adapter.has_own_metrics
    known = options.profile.column
    for each in found:
        if keeps_all or isinstance(each.item, Score) or each.item.values.keys() <= known.keys():
            yield each
        elif values := {name: v for name, v in each.item.values.items() if name in known}:
            yield replace(each, item=replace(each.item, values=values))


def _one_version_each(found: list[Found], problems: list[Problem]) -> Iterator[Found]:
    """Settle ties here, so that the result cannot depend on the order of delivery.

    Between exports that end at the same time, a value beats a gap and the later file wins.
    """
    rivals: dict[tuple[str, str, date | None, str, datetime | None], list[Found]] = {}
    for each in found:
        item = each.item
        source, part = (SCORE, "") if isinstance(item, Score) else (item.source, item.part)
        rivals.setdefault((each.athlete, source, item.day, part, item.as_of), []).append(each)
    for *earlier, last in rivals.values():
        if not earlier or isinstance(last.item, Score):
            yield last
            continue
        values = dict(last.item.values)
        for each in reversed(earlier):
            for name, value in () if isinstance(each.item, Score) else each.item.values.items():
                if values.get(name) is None:
                    values[name] = value
                elif value is not None and value != values[name]:
                    problems.append(Problem(each.place, f"{name}: replaced by {last.place}"))
        yield replace(last, item=replace(last.item, values=values))
