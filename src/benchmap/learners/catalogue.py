"""The registry in words: the page in the docs, and the list that `benchmap learners` prints."""

from benchmap.errors import UserError, suggest
from benchmap.learners.ranges import in_words
from benchmap.learners.registry import ALL, BUILT_IN, GROUPS, PUBLISHERS, BuiltIn

_INTRODUCTION = f"""\
<!-- Generated from src/benchmap/learners/registry.py by `make reference`. -->
# Learners

`learners: all` runs the {len(ALL)} that need no [extra](tuning.md#boosters-and-realmlp), and `learners: [all, my_model.MyClassifier]` adds your own. An entry that has a built-in's name
takes its place in `all`. `benchmap learners` lists them. Each is a scikit-learn classifier:

```python
from benchmap.learners import C45

print(C45().fit(X, y).describe())
```

Arguments that are not listed keep the class's defaults. [Tuning](tuning.md) and `sample` draw from the ranges. Where no source is named, they are
our own. Any other classifier goes by import path once it is installed.
[Your own learner](own-learner.md) says what an estimator is given.

`lda` is scikit-learn's `LinearDiscriminantAnalysis`, apart from columns that are constant within each class, on which that class loses all
the other columns to rounding error. Here such a column tells apart the classes that it can, and the others decide among the rest.
`naive_bayes` takes every column for Gaussian, so one that is constant in a single class can outweigh all others. A larger `var_smoothing` softens that.

The methods are described under [trees and rules](trees-and-rules.md), [splines](splines.md),
[combiners and the RBF network](combiners.md), [online classifiers](streaming.md) and [sample compression](bounds.md).
"""  # noqa: E501


def markdown() -> str:
    lines = [_INTRODUCTION]
    for title, group in GROUPS.items():
        lines += [
            f"## {title}",
            "",
            "| name | is | estimator | arguments | ranges |",
            "|---|---|---|---|---|",
        ]
        lines += [
            f"| `{name}` | {entry.title} | `{entry.import_path}` | {_arguments(entry)} | {_ranges(entry)} |"
            for name, entry in group.items()
        ]
        lines.append("")
    return "\n".join(lines)


def overview() -> str:
    width, lines = max(map(len, BUILT_IN)), []
    for title, group in GROUPS.items():
        lines += [title, *(f"  {name:<{width}}  {entry.title}" for name, entry in group.items()), ""]
    return "\n".join([*lines, "For one learner's arguments and ranges: benchmap learners NAME"])


def details(name: str) -> str:
    if name not in BUILT_IN:
        raise UserError(f"Unknown learner `{name}`. {suggest(name, BUILT_IN)}")
    entry = BUILT_IN[name]
    facts = {
        "estimator": entry.import_path,
        "arguments": _arguments(entry) or "the class's defaults",
        "ranges": _ranges(entry) or "none",
        "gets": "the raw DataFrame" if entry.raw else "imputed, standardised and one-hot encoded features",
    }
    if entry.extra:
        facts["needs"] = f"pip install 'benchmap[{entry.extra}]'"
    return "\n".join(
        [f"{name}: {entry.title}", *(f"  {key:<10} {text}".replace("`", "") for key, text in facts.items())]
    )


def _arguments(entry: BuiltIn) -> str:
    return ", ".join(f"`{key}={value!r}`" for key, value in entry.params.items())


def _ranges(entry: BuiltIn) -> str:
    source = f". From {' and '.join(map(PUBLISHERS.__getitem__, entry.space_from))}" * bool(entry.space_from)
    return "; ".join(f"`{key}` {in_words(values)}" for key, values in entry.space.items()) + source
