"""Whose data it is: from names in tables and from the folders that files lie in."""

import re
from pathlib import PurePosixPath

from device_adapters.faults import UnreadableError
from device_adapters.inputs import InputFile
from device_adapters.options import FileOptions
from device_adapters.sheets import key
from twin_runtime.domain.team import is_id

_PMDATA_PERSON = re.compile(r"p\d\d")
_PMDATA_FOLDERS = ("fitbit", "pmsys", "googledocs", "food-images")
_LETTERS = str.maketrans({"ø": "o", "æ": "ae", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "ı": "i"})


def athlete_id(name: str, options: FileOptions) -> str:
    """The id for a name in a file: the roster's if it matches one, or else made from the name."""
    if options.standalone or name in options.names:
        return name
    matches = [id for id, shown in options.names.items() if key(name) in (key(id), key(shown))]
    if len(matches) > 1:
        raise UnreadableError("this name fits several athletes; write the id instead")
    if matches or is_id(name.lower()):
        return matches[0] if matches else name.lower()
    made = key(name).translate(_LETTERS).replace("_", "-")
    if not is_id(made):
        raise UnreadableError("the athlete is not on the roster, and the name makes no id")
    return made


def pmdata_folder(path: PurePosixPath) -> PurePosixPath | None:
    """The `pNN` folder of a file in PMData's layout."""
    person = path.parent.parent
    if path.parent.name in _PMDATA_FOLDERS and _PMDATA_PERSON.fullmatch(person.stem):
        return person
    return None


def folder_name(file: InputFile, options: FileOptions) -> str | None:
    """The athlete's name, where the file's folder gives it."""
    if person := pmdata_folder(file.path):
        return person.stem
    if options.athlete_folders and file.depth > 1:
        return file.path.parts[-file.depth].removesuffix(".zip")
    return options.folder_owner
