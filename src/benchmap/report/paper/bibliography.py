"""Citations, and the BibTeX entries for just those that were made."""

import re
from importlib.resources import files

from benchmap.config.learner import Learner
from benchmap.learners.registry import look_up

_PREFIX = "benchmap-"
_BY_BUILT_IN = {
    "lda": "fisher1936",
    "knn": "cover1967",
    "cart": "breiman1984",
    "svm_rbf": "cortes1995",
    "random_forest": "breiman2001",
    "extra_trees": "geurts2006",
    "gradient_boosting": "friedman2001",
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
# By class, which also covers its other built-ins and its import path.
_BY_CLASS = {look_up(name).import_path: keys.split() for name, keys in _BY_BUILT_IN.items()}


def cite(*keys: str) -> str:
    return rf"~\benchmapCite{{{','.join(_PREFIX + key for key in dict.fromkeys(keys))}}}" if keys else ""


def sources_of(learner: Learner) -> list[str]:
    """The keys for its method and its members'."""
    paths = (look_up(path).import_path for path in learner.recipe().import_paths())
    return [key for path in paths for key in _BY_CLASS.get(path, [])]


def references(tex: str) -> str:
    cited = {key for keys in re.findall(r"\\benchmapCite\{(.*?)\}", tex) for key in keys.split(",")}
    known = files(__package__).joinpath("references.bib").read_text("utf-8").strip().split("\n\n")
    entries = {re.split("[{,]", entry)[1]: entry for entry in known}
    return "\n".join(f"{entries[key]}\n" for key in sorted(cited))
