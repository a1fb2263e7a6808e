"""The tables of the store, the rows of `results`, and the digests that identify them."""

import hashlib
import sqlite3
from typing import Any, NamedTuple

import msgspec

FORMAT_VERSION = 3
APPLICATION_ID = 0x66626E63
DIGEST_LENGTH = 20
# Not "n/a", which pandas and R read as a missing value.
NOT_APPLICABLE = "not_applicable"
FAILURE_STATUSES = ("error", "timeout", "crashed")

# `records` expands each digest that occurs in a key, or in the columns `provenance` and `metric_keys`, as JSON.
# A result's id is its cache key followed by a digest of its content, so ids are equal in every store.
CREATE_RESULTS = """
CREATE TABLE results (
    id TEXT PRIMARY KEY, provenance TEXT NOT NULL, metric_keys TEXT NOT NULL, status TEXT NOT NULL,
    reason TEXT NOT NULL, traceback TEXT NOT NULL, route TEXT NOT NULL, scores TEXT NOT NULL, artifacts BLOB NOT NULL
)
"""
CREATE_TABLES = f"""
BEGIN;
CREATE TABLE records (digest TEXT PRIMARY KEY, json TEXT NOT NULL);
{CREATE_RESULTS};
CREATE TABLE runs (id INTEGER PRIMARY KEY, manifest BLOB NOT NULL);
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


class CellResult(NamedTuple):
    """The result of one job of a cell. `scores` is the JSON object {metric: value}, with null for NaN."""

    status: str
    reason: str = ""
    traceback: str = ""
    route: str = ""
    scores: str = "{}"
    artifacts: bytes = b""


def encode_json(value: Any, sort_keys: bool = True) -> str:
    return msgspec.json.encode(value, order="sorted" if sort_keys else None).decode()


def hash_bytes(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:DIGEST_LENGTH]


def hash_record(record: Any) -> str:
    return hash_bytes(msgspec.json.encode(record, order="sorted"))


def insert_result(
    connection: sqlite3.Connection, key: str, provenance: str, metric_keys: str, result: CellResult
) -> str:
    """Insert a row, and return its id. Only a row with identical content is ever replaced."""
    row = provenance, metric_keys, *result
    result_id = f"{key}/{hash_bytes(msgspec.msgpack.encode(row))[:12]}"
    connection.execute("INSERT OR REPLACE INTO results VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", (result_id, *row))
    return result_id
