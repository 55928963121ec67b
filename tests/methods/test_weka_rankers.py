"""The entropy scores, CFS, ReliefF and mRMR against Weka's and praznik's own output."""

import pytest

from tests.reference import entries, rank_entry, values_of

WITH_CFS = ["cleveland", "kidney_disease", "pima_te", "statlog_heart"]


@pytest.mark.parametrize(
    "method", ["info_gain", "gain_ratio", "symmetrical_uncertainty", "relieff"]
)
@pytest.mark.parametrize("dataset", [*WITH_CFS, "arrhythmia", "cleveland_unprocessed"])
def test_scores_match_weka(dataset, method):
    found = entries(dataset, f"weka.{method}")
    assert found
    for entry in found:
        ours = values_of(rank_entry(entry, methods=[method]), method)
        assert ours == pytest.approx(entry["values"], abs=1e-9)


@pytest.mark.parametrize("dataset", WITH_CFS)
def test_cfs_matches_weka(dataset):
    found = entries(dataset, "weka.cfs_greedy")
    assert found
    for entry in found:
        result, expected = rank_entry(entry, methods=["cfs"]), entry["values"]
        merits = values_of(result, "cfs")
        assert list(merits.values()) == pytest.approx(expected["merit"], abs=1e-6)
        assert set(result.selected) == set(expected["forward_subset"])
        # Columns without a cut all tie.
        uncertainty = rank_entry(entry, methods=["symmetrical_uncertainty"])
        cut = values_of(uncertainty, "symmetrical_uncertainty").get
        assert list(filter(cut, merits)) == list(filter(cut, expected["order"]))


@pytest.mark.parametrize("dataset", ["biopsy", "statlog_heart"])
def test_mrmr_matches_praznik(dataset):
    (entry,) = entries(dataset, "r.praznik_mrmr")
    ours = values_of(rank_entry(entry, methods=["mrmr"]), "mrmr")
    assert list(ours) == entry["values"]["order"]
    assert list(ours.values()) == pytest.approx(entry["values"]["score"], abs=1e-9)
