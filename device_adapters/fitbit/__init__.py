"""Fitbit: the Takeout archive, the old dashboard's CSV, and saved Web API replies."""

from device_adapters.adapter import Adapter, Export
from device_adapters.fitbit import dashboard, takeout_csv, takeout_json, web_api
from device_adapters.fitbit.account import Account
from device_adapters.sheets import Preview

# Where two of these hold the same day, the first one's value stands.
_FORMATS = (takeout_json, web_api, takeout_csv, dashboard)


def _read(export: Export) -> None:
    account = Account(export)
    previews = [Preview(file) for file in export.files]
    for format in _FORMATS:
        if files := [preview for preview in previews if format.recognises(preview)]:
            format.read(files, account)
            previews = [preview for preview in previews if preview not in files]
    account.finish()


ADAPTER = Adapter(
    "fitbit",
    "fitbit",
    lambda preview, _: any(format.recognises(preview) for format in _FORMATS),
    _read,
    joins_files=True,
    takes_messages=True,
)
