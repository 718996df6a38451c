"""A person's name in text that belongs to the whole team, which erasing their rows leaves."""

import re
import secrets

from sqlalchemy import Connection, select, update

from twin_runtime.domain.catalogue import RED_FLAGS
from twin_runtime.domain.team import Athlete
from twin_runtime.store import rules
from twin_runtime.store.rules import Kept
from twin_runtime.store.schema.alerts import alerts
from twin_runtime.store.schema.alerts import rules as rule_rows
from twin_runtime.store.schema.roster import athletes, tokens

_BLANK = "…"
_SHORTEST = 3
"""A shorter name or id would match other words."""


def blank_out(db: Connection, athlete: Athlete) -> None:
    """Remove the full name and the id from the team's token labels, rules and alerts."""
    terms = [re.escape(term) for term in (athlete.name, athlete.id) if len(term) >= _SHORTEST]
    if not terms:
        return
    mention = re.compile(rf"(?<!\w)(?:{'|'.join(terms)})(?!\w)", re.IGNORECASE)
    in_team = alerts.c.athlete.in_(select(athletes.c.key).filter_by(team=athlete.team))
    for column, ours in (
        (tokens.c.label, tokens.c.team == athlete.team),
        (alerts.c.name, in_team),
        (alerts.c.note, in_team),
    ):
        for text in filter(mention.search, db.scalars(select(column).where(ours).distinct()).all()):
            same = update(column.table).where(ours, column == text)
            db.execute(same.values({column: mention.sub(_BLANK, text)}))

    # A rule's id is made from its name, and its alerts keep that id after it is deleted.
    kept = rules.load(db, athlete.team)
    ids = {one.rule.id for one in kept} | set(db.scalars(select(alerts.c.rule).where(in_team)))
    named = (i for i in ids - set(RED_FLAGS) if mention.search(f"{i} {i.replace('-', ' ')}"))
    new_ids = {old: f"rule-{secrets.token_hex(4)}" for old in named}
    for old, new in new_ids.items():
        db.execute(update(alerts).where(in_team, alerts.c.rule == old).values(rule=new))
        db.execute(update(rule_rows).filter_by(team=athlete.team, rule=old).values(rule=new))
    for one in kept:
        texts = {field: mention.sub(_BLANK, getattr(one.rule, field)) for field in ("name", "note")}
        rule = one.rule.model_copy(update=texts | {"id": new_ids.get(one.rule.id, one.rule.id)})
        if rule != one.rule:
            rules.put(db, athlete.team, Kept(rule, one.athlete))
