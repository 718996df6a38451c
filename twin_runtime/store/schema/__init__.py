"""The record's tables, one module for each subject. Every change needs a migration."""

import importlib
import pkgutil

from sqlalchemy import MetaData


def all_tables() -> MetaData:
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}")
    metadata: MetaData = importlib.import_module(f"{__name__}.columns").metadata
    return metadata
