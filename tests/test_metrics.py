"""The registry of metrics, against the names and directions that other tools document."""

import pytest
from sklearn.metrics import get_scorer_names

from benchmap import metrics

# These judge clusterings, so no table of classifiers holds them.
CLUSTERING = ("mutual_info", "rand_score", "completeness", "homogeneity", "v_measure", "fowlkes")
LOSSES = """
    classif.ce classif.logloss classif.bbrier classif.mbrier classif.costs classif.fpr classif.fnr classif.fdr
    classif.fomr classif.fp classif.fn regr.rmse regr.mse regr.mae regr.mape regr.rmsle regr.medae regr.maxae
    mmce mmce.test.mean ber.test.mean logloss.test.mean multiclass.brier timetrain time_train
    Percent_incorrect Number_incorrect Mean_absolute_error Root_mean_squared_error Relative_absolute_error
    False_positive_rate UserCPU_Time_training brier_class mn_log_loss logLoss RMSE metric_error 1-AUC
"""
GAINS = """
    classif.acc classif.auc classif.bacc classif.mcc classif.prauc classif.fbeta classif.mauc_aunu regr.rsq
    acc.test.mean bac.test.mean Percent_correct Kappa_statistic Area_under_ROC Area_under_PRC F_measure
    IR_precision True_positive_rate Matthews_correlation roc_auc bal_accuracy kap f_meas Sens neg_logloss
"""


def directions(name):
    return {metric.higher_is_better for metric in metrics.mentioned(name)}


@pytest.mark.parametrize("name", [n for n in get_scorer_names() if not any(c in n for c in CLUSTERING)])
def test_higher_is_better_in_every_scorer_of_scikit_learn(name):
    assert directions(name) == directions(f"mean_test_{name}") == {True}
    if name.startswith("neg_"):
        assert directions(name.removeprefix("neg_")) == {False}


def test_the_names_of_mlr_weka_caret_and_tidymodels():
    assert [name for name in LOSSES.split() if directions(name) != {False}] == []
    assert [name for name in GAINS.split() if directions(name) != {True}] == []


@pytest.mark.parametrize("name", ["rmse", "classif.logloss", "brier_class", "fit_time", "neg_log_loss"])
def test_a_loss_with_units_is_no_percentage(name):
    assert [metric.is_share for metric in metrics.mentioned(name)] == [False]
