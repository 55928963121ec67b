import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import clinrank
from clinrank.core import progress
from clinrank.selection.stability import half_samples, nogueira_index
from testbed.samples import classes_of, table_of
from tests.reference import values_of
from tests.support import CASES

BASE = CASES / "base.csv"
TARGET = "readmit_30d"


@pytest.mark.parametrize(
    ("spec", "code", "words"),
    [
        ({"method": ["chi2"]}, "unknown_field", "'methods'"),
        ({"methods": ["anova"]}, "unknown_method", "'anova_f'"),
        ({"options": {"chi2": {"bin": 3}}}, "unknown_field", "'bins'"),
        ({"options": {"chi2": {"bins": 1}}}, "invalid_spec", "options.chi2.bins"),
        ({"keep": ["creatinin"]}, "unknown_column", "'creatinine'"),
        ({"keep": ["age"], "exclude": ["age"]}, "invalid_spec", "'age'"),
        ({"target": "ward", "methods": ["risk_ratio"]}, "unsupported_outcome", "anova_f"),
        ({"methods": ["chi2"], "adjust_for": ["age"]}, "unsupported_adjustment", "auto"),
        ({"target": "bmi", "balance": "downsample"}, "invalid_spec", "balance"),
    ],
)
def test_a_bad_spec_names_its_fault(spec, code, words):
    with pytest.raises(clinrank.InputError, match=words) as refusal:
        clinrank.rank(BASE, **{"target": TARGET} | spec)
    assert refusal.value.code == code


def test_consensus_is_by_mean_rank_with_its_agreement():
    methods = ["anova_f", "chi2", "risk_ratio"]
    result = clinrank.rank(BASE, target=TARGET, methods=methods)
    ranks = pd.DataFrame({method: values_of(result, method, "rank") for method in methods})
    assert ranks.mean(axis=1).is_monotonic_increasing
    friedman = stats.friedmanchisquare(*ranks.to_numpy()).statistic
    assert result.agreement.kendall_w == pytest.approx(friedman / (3 * (len(ranks) - 1)))
    assert result.agreement.pairs[0].spearman == pytest.approx(ranks.anova_f.corr(ranks.chi2))
    votes = sum(pd.Series(values_of(result, m, "q_value")) <= 0.05 for m in methods)
    assert set(result.selected) == set(votes.index[votes >= 2])


def test_pure_noise_selects_nothing_and_says_so():
    result = clinrank.rank(CASES / "wide_pure_noise.csv", target="responder")
    assert result.selected == []
    assert "nothing_selected" in [warning.code for warning in result.warnings]


def test_repeating_each_patient_adds_no_evidence():
    once = pd.read_csv(BASE).rename_axis("patient").reset_index()
    spec = {"target": TARGET, "methods": ["anova_f"], "group": "patient"}
    single, repeated = (clinrank.rank(frame, **spec) for frame in (once, pd.concat([once] * 4)))
    p_values = values_of(repeated, "anova_f", "p_value")
    assert p_values == pytest.approx(values_of(single, "anova_f", "p_value"))
    assert "p_values_by_patient" in [warning.code for warning in repeated.warnings]


@pytest.mark.parametrize("extra", [{}, {"balance": "downsample", "missing": "median"}])
def test_the_whole_result_ignores_the_order_of_rows_and_columns(extra):
    def rounded(file):
        result = clinrank.rank(CASES / file, target=TARGET, **extra)
        text = result.model_dump_json(include={"features", "stability", "correlations"})
        return json.loads(text, parse_float=lambda number: float(f"{float(number):.7g}"))

    assert rounded("rows_shuffled.csv") == rounded("columns_reordered.csv") == rounded("base.csv")


def test_stability_is_on_by_default_and_tells_signal_from_noise():
    result = clinrank.rank(BASE, target=TARGET)
    best, worst = result.features[0].stability, result.features[-1].stability
    assert best.frequency > 0.8 > 0.2 > worst.frequency
    assert best.rank_low == 1
    assert best.rank_high < worst.rank_high
    assert 0 < result.stability.nogueira <= 1
    assert clinrank.rank(BASE, target=TARGET, bootstraps=0).stability is None


def test_half_samples_keep_patients_whole_and_classes_in_proportion():
    patients = np.repeat(np.arange(40), 3)
    outcome = classes_of(patients < 10, groups=patients)
    table = table_of(np.random.default_rng(0).normal(size=(120, 2)))
    halves = list(half_samples(table, outcome, 6, seed=0))
    assert len({tuple(sorted(rows)) for rows in halves}) == 6
    for rows in halves:
        assert set(np.bincount(patients[rows])) == {0, 3}
        assert (len(rows), outcome.y[rows].sum()) == (60, 15)


def test_nogueira_s_index():
    assert nogueira_index(np.array([[1, 1, 0, 0]] * 5, bool)) == 1
    assert nogueira_index(np.array([[1, 0, 0], [1, 1, 0]], bool)) == pytest.approx(1 / 3)
    assert nogueira_index(np.zeros((5, 4), bool)) is None


def test_progress_only_rises_and_names_the_method():
    heard = []
    with progress.listening(lambda *event: heard.append(event)):
        clinrank.rank(BASE, target=TARGET, methods=["chi2", "pearson"], bootstraps=4)
    fractions, stages = zip(*heard, strict=True)
    assert (np.diff(fractions) > -1e-12).all()
    assert "scoring with pearson" in stages


def test_to_frame_has_a_row_for_each_feature_in_rank_order():
    result = clinrank.rank(BASE, target=TARGET, methods=["anova_f"])
    frame = result.to_frame()
    assert dict(zip(frame.name, frame.anova_f, strict=True)) == values_of(result, "anova_f")
    assert list(frame["rank"]) == list(range(1, 12))
