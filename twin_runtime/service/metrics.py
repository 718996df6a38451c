"""Prometheus metrics. They are served without a token, so they name no team and no athlete."""

from collections.abc import Sequence

from prometheus_client import Counter, Gauge

from twin_runtime.domain.messages import Receipt

MESSAGES = Counter("twin_messages", "Messages committed")
STORED = Counter("twin_values_stored", "Values and scores stored, duplicates included")
REJECTED = Counter("twin_rejections", "Values, readings and messages rejected")
FORECASTS = Counter("twin_forecasts", "Forecasts issued")
TWIN_FAILURES = Counter("twin_failures", "Refreshes of a twin that failed")
TWINS_DUE = Gauge("twin_twins_due", "Twins waiting for a refresh")
RUNS = Counter("twin_training_runs", "Training runs", ["outcome"])


def count_receipts(receipts: Sequence[Receipt]) -> None:
    MESSAGES.inc(len(receipts))
    STORED.inc(sum(receipt.stored for receipt in receipts))
    REJECTED.inc(sum(len(receipt.rejected) for receipt in receipts))
