"""Which columns of a table are sensors."""

import re
from collections.abc import Iterable, Mapping

from twin_runtime.domain.profile import DEFAULT_PROFILE

# RAPIDS names a column <sensor>_<provider>_<feature>.
_RAPIDS = re.compile(
    r"((?:phone|fitbit|empatica)_\w+?)_(?:rapids|doryab|barnett|panda|dbdp|cr|straw)_\w+"
)


def group_of(column: str) -> str:
    """The name before the dot, the catalogue's group or RAPIDS's sensor; else empty."""
    if "." in column:
        return column.partition(".")[0]
    if metric := DEFAULT_PROFILE.by_name.get(column):
        return metric.group
    rapids = _RAPIDS.fullmatch(column)
    return rapids[1] if rapids else ""


def sensors_of(
    columns: Iterable[str], target: str, groups: Mapping[str, str] | None = None
) -> dict[str, list[str]]:
    """Each sensor's columns, without the target's own questionnaire. `groups` overrides names."""
    named = groups or {}
    own = (named.get(target) or group_of(target)).casefold()
    sensors: dict[str, list[str]] = {}
    for column in sorted(columns):
        group = named.get(column) or group_of(column)
        # `phq9.q1` is an item of `phq9` and of `phq9_total`, as it is of `phq9.total`.
        names_target = re.match(rf"{re.escape(group)}(?![^\W_])", target, re.IGNORECASE)
        if group and group.casefold() != own and not names_target:
            sensors.setdefault(group, []).append(column)
    return dict(sorted(sensors.items()))
