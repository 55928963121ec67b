import stat

import pytest
from sqlalchemy import select

from clinrank_store import keys, sessions, tables
from clinrank_store.errors import Conflict, NotFound
from tests.store.helpers import at_once, move_back


def test_only_a_hash_is_stored(store):
    key = keys.create(store, "etl", "north")
    assert keys.identify(store, key).tenant == "north"
    [row] = store.db.read(select(tables.api_keys))
    assert key not in repr(row)
    assert keys.identify(store, row.hash) is None


def test_a_rotated_key_works_until_its_grace_ends(store):
    old = keys.create(store, "etl", "north")
    new = keys.rotate(store, "etl", None, grace_seconds=3600)
    assert keys.identify(store, old).tenant == keys.identify(store, new).tenant == "north"
    move_back(store, tables.api_keys.c.ends_at, 3601)
    assert keys.identify(store, old) is None
    assert keys.identify(store, new)


def test_a_name_that_two_tenants_use_revokes_neither(store):
    north, south = keys.create(store, "etl", "north"), keys.create(store, "etl", "south")
    with pytest.raises(Conflict):
        keys.revoke(store, "etl")
    keys.revoke(store, "etl", "south")
    assert keys.identify(store, north) and not keys.identify(store, south)
    with pytest.raises(NotFound):
        keys.revoke(store, "etl", "south")


def test_the_first_key_is_made_once_and_stays_revoked(store):
    path = store.settings.data_dir / "api-key"
    at_once(4, lambda: keys.create_first(store, path))
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert keys.identify(store, path.read_text().strip()).tenant == "default"
    keys.revoke(store, keys.FIRST_KEY)
    keys.create_first(store, path)
    assert [key.live for key in keys.listed(store)] == [False]


def test_a_rotated_key_keeps_its_role(store):
    keys.create(store, "board", role="reader")
    assert keys.identify(store, keys.rotate(store, "board", None, 0)).role == "reader"


@pytest.mark.parametrize("ending", ["sign out", "time", "revoked key"])
def test_a_session_stands_for_its_key_until_either_ends(store, ending):
    key = keys.create(store, "anna", "north", "analyst")
    assert sessions.begin(store, "wrong", 60) is None
    token = sessions.begin(store, key, 60)
    assert sessions.identify(store, token) == keys.identify(store, key)
    assert keys.identify(store, token) is None
    assert token not in repr(store.db.read(select(tables.sessions)))
    {
        "sign out": lambda: sessions.end(store, token),
        "time": lambda: move_back(store, tables.sessions.c.expires_at, 61),
        "revoked key": lambda: keys.revoke(store, "anna"),
    }[ending]()
    assert sessions.identify(store, token) is None
