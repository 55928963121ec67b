"""Risk sets, and the Cox model of one term at a time."""

from dataclasses import dataclass

import numpy as np

from clinrank.arrays import Floats, Ints
from clinrank.tables.outcome import Outcome


@dataclass(frozen=True, eq=False)
class RiskSets:
    # Each row's place among the distinct times.
    moment: Ints
    event: Ints

    @classmethod
    def of(cls, outcome: Outcome) -> "RiskSets":
        assert outcome.time is not None
        return cls(np.unique(outcome.time, return_inverse=True)[1], outcome.y)

    def expected(self, log_hazard: Floats, weight: Floats) -> Floats:
        """Each row's expected events over its follow-up, under Breslow's baseline hazard."""
        hazard = np.exp(log_hazard.clip(-30, 30))
        at_risk = np.bincount(self.moment, weight * hazard)[::-1].cumsum()[::-1]
        events = np.bincount(self.moment, weight * self.event)
        return hazard * (events / at_risk).cumsum()[self.moment]
