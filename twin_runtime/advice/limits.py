"""A coach's own limits on advice. They only ever narrow the catalogue's."""

from typing import Self

from pydantic import BaseModel, ConfigDict, FiniteFloat, model_validator

from twin_runtime.domain.catalogue import Metric
from twin_runtime.domain.errors import InputError


class Limit(BaseModel):
    """For one athlete and metric: no advice at all, or only towards values from low to high."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    locked: bool = False
    low: FiniteFloat | None = None
    high: FiniteFloat | None = None

    @model_validator(mode="after")
    def _range_is_ordered(self) -> Self:
        if self.low is not None and self.high is not None and self.low > self.high:
            raise ValueError("low must not be above high")
        return self


NO_LIMIT = Limit()


def check_limit(metric: Metric, limit: Limit) -> None:
    """Refuse a limit that would have no effect, or that tries to lift a safety limit."""
    if metric.lever is None:
        raise InputError(f"advice never changes {metric.label}, so it needs no limit")
    low, high = allowed_range(metric, NO_LIMIT)
    if any(end is not None and not low <= end <= high for end in (limit.low, limit.high)):
        raise InputError(
            f"advice keeps {metric.label} within {low:g} to {high:g} {metric.unit}".rstrip()
            + "; a limit can narrow that range, but not widen it"
        )


def allowed_range(metric: Metric, limit: Limit) -> tuple[float, float]:
    """Where the metric's range, its safety limits and the coach's limit overlap."""
    assert metric.lever is not None
    low, high = max(metric.low, metric.lever.at_least), min(metric.high, metric.lever.at_most)
    return (
        low if limit.low is None else max(low, limit.low),
        high if limit.high is None else min(high, limit.high),
    )
