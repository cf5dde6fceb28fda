"""The papers to cite for each built-in learner."""

from benchmap.config.learner import Learner
from benchmap.learners.registry import look_up
from benchmap.report.document.inline import Text, cite

_BY_BUILT_IN = {
    "lda": "fisher1936",
    "knn": "cover1967",
    "cart": "breiman1984",
    "svm_rbf": "cortes1995",
    "random_forest": "breiman2001",
    "extra_trees": "geurts2006",
    "gradient_boosting": "friedman2001",
    "lightgbm": "ke2017",
    "xgboost": "chen2016",
    "catboost": "prokhorenkova2018",
    "realmlp": "holzmuller2024",
    "c45": "quinlan1993",
    "ripper": "cohen1995",
    "mars": "friedman1991 hastie1994",
    "bruto": "hastie1990 hastie1994",
    "rbf_network": "moody1989",
    "bagging": "breiman1996",
    "random_subspaces": "ho1998",
    "adaboost": "freund1997 zhu2009",
    "vote_majority": "kittler1998",
    "stacking": "wolpert1992",
    "mixture_of_experts": "jacobs1991",
    "confidence_cascade": "alpaydin1998",
    "perceptron": "rosenblatt1958",
    "winnow": "littlestone1988",
    "p_norm": "gentile2003",
    "weighted_majority": "littlestone1994",
    "sleeping_experts": "freund1997specialize",
    "online_newton": "hazan2007",
}
# Keyed by class, a citation also covers the class's other built-ins and its import path.
_BY_CLASS = {look_up(name).import_path: keys.split() for name, keys in _BY_BUILT_IN.items()}


def cited(learner: Learner) -> Text:
    """Return the learner's name, with the citations for its method and its members' methods."""
    paths = (look_up(path).import_path for path in learner.recipe().import_paths())
    return learner.name, cite(*(key for path in paths for key in _BY_CLASS.get(path, [])))
