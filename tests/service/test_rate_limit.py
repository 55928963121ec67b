import pytest

from clinrank_service import auth
from clinrank_service.problems import Refusal


def test_each_tenant_has_its_own_rate_and_is_told_when_to_come_back(monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(auth.time, "monotonic", lambda: clock[0])
    limit = auth.RateLimit(per_minute=6)
    for _ in range(6):
        limit.admit("north")
    with pytest.raises(Refusal) as refused:
        limit.admit("north")
    assert (refused.value.problem.status, refused.value.headers) == (429, {"Retry-After": "10"})
    limit.admit("south")
    clock[0] += 10
    limit.admit("north")
