"""Strategies that damage a valid input in only a few places, so it gets deep into a parser."""

import json
import os
import re

from hypothesis import settings
from hypothesis import strategies as st

fuzzing = settings(max_examples=int(os.environ.get("FUZZ_EXAMPLES", "40")))
"""Quick by default. Raise FUZZ_EXAMPLES for a longer search."""

_TIMES = [
    f"{day}{clock}"
    for day in ("0001-01-01", "1970-01-01", "2026-03-29", "2026-02-30", "9999-12-31")
    for clock in ("", "T02:30:00", "T00:00:00+23:59", "T23:59:59-23:59", " 12:00:00 +0200")
]
_WORDS = [
    "",
    " ",
    "\x00",
    "\ud800",
    "a\nb",
    "²",
    "٣",
    "x" * 300,
    "nan",
    "inf",
    "1e999",
    "-0",
    "1e15s",
]
_NUMBERS = [0, -1, 2**63, 10**400, 1e15, 1e308, -1e308, 5e-324, float("nan"), float("inf")]
_BYTES = [b"\xff", b"\xef\xbb\xbf", b"\r", b"\n", b'"', b",", b";", b"\t", b"9" * 5000, b"99:99"]

_awkward_text = st.sampled_from(_WORDS) | st.sampled_from(_TIMES)
_awkward_value = st.one_of(
    _awkward_text,
    st.sampled_from(_NUMBERS),
    st.sampled_from([None, True, [], {}, [[]], [None], {"": None}]),
)


def _paths(node, path=()):
    yield path
    if isinstance(node, dict | list):
        for step in node if isinstance(node, dict) else range(len(node)):
            yield from _paths(node[step], (*path, step))


@st.composite
def damaged_document(draw, document):
    """A copy in which a few values are replaced, removed, repeated or renamed."""
    root = json.loads(json.dumps([document]))
    for _ in range(draw(st.integers(1, 3))):
        *way, last = draw(st.sampled_from(list(_paths(root))[:0:-1]))
        parent = root
        for step in way:
            parent = parent[step]
        harm = draw(st.sampled_from(["replace", "replace", "replace", "remove", "copy"]))
        if harm == "replace" or parent is root:
            parent[last] = json.loads(json.dumps(draw(_awkward_value)))
        elif harm == "remove":
            del parent[last]
        elif isinstance(parent, list):
            parent.append(json.loads(json.dumps(parent[last])))
        else:
            parent[draw(_awkward_text)] = draw(st.just(parent[last]) | _awkward_text)
    return root[0]


def damaged_json(document):
    return damaged_document(document).map(lambda one: json.dumps(one).encode())


@st.composite
def damaged_bytes(draw, content):
    """A copy in which a few cells or attributes are replaced, or bytes spliced in or cut off."""
    cells = _awkward_text | st.sampled_from(_NUMBERS).map(str)
    filling = cells.map(lambda text: text.encode(errors="surrogatepass")) | st.sampled_from(_BYTES)
    for _ in range(draw(st.integers(1, 3))):
        spans = [match.span() for match in re.finditer(rb'[^,;"\n]+', content)]
        if spans and draw(st.integers(0, 3)):
            start, end = draw(st.sampled_from(spans[::-1]))
        else:
            start = draw(st.integers(0, len(content)))
            end = start + draw(st.sampled_from([0, 1, 2, 20, len(content)]))
        content = content[:start] + draw(filling | st.binary(max_size=3)) + content[end:]
    return content
