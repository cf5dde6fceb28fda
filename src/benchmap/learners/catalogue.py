"""The registry in words: the page in the docs, and the list that `benchmap learners` prints."""

from benchmap.errors import UserError, suggest
from benchmap.learners.ranges import in_words
from benchmap.learners.registry import ALL, BUILT_IN, GROUPS, PUBLISHERS, BuiltIn

_INTRODUCTION = f"""\
<!-- Generated from src/benchmap/learners/catalogue.py and registry.py by `make reference`. -->
# Built-in learners

Name any of these learners in your config. `all` stands for the {len(ALL)} that need no [extra package](tuning.md#boosters-and-realmlp):

```yaml
learners: [all]
```

An entry with a built-in's name replaces that built-in in `all`. To add [your own classifier](own-learner.md), or any installed one, give its import path: `learners: [all, my_model.MyClassifier]`.

`benchmap learners` lists the built-ins. Each is a scikit-learn classifier that also works by itself:

```python
from benchmap.learners import C45

print(C45().fit(X, y).describe())
```

In the tables, unlisted arguments keep the class's defaults. [Tuning](tuning.md) and [`sample`](select.md#sampled-rivals) draw settings from the ranges. Ranges without a source are our own.

`lda` differs from scikit-learn's `LinearDiscriminantAnalysis` only when a column is constant within each class. scikit-learn then loses the other columns to rounding error. benchmap lets that column separate the classes that it can, and uses the other columns for the rest.

`naive_bayes` treats every column as Gaussian, so a column that is constant in one class can outweigh all others. Raise `var_smoothing` to reduce this effect.

Other pages describe [trees and rules](trees-and-rules.md), [splines](splines.md), [combiners and the RBF network](combiners.md), [online classifiers](streaming.md) and [sample compression](bounds.md#the-learners).
"""  # noqa: E501


def markdown() -> str:
    lines = [_INTRODUCTION]
    for title, group in GROUPS.items():
        lines += [
            f"## {title}",
            "",
            "| name | method | estimator | arguments | ranges |",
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
