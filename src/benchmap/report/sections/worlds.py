"""What the complexity measures mean, how datasets were generated, and the excess errors on the worlds."""

from collections.abc import Iterable, Iterator, Mapping

import pandas as pd

from benchmap.errors import counted
from benchmap.report.document.blocks import Block, Column, Figure, Paragraph, Table, Words
from benchmap.report.document.inline import PAGE, TYPESET, DatasetName, Styled, Text, cite
from benchmap.report.facts.excess import excess_errors, mean_excess
from benchmap.report.facts.study import Study
from benchmap.report.sections import numbers, phrases
from benchmap.report.sections.phrases import listed, span

EXCESS = (
    "The Bayes error is the least error rate that any classifier can expect on a distribution. The excess is "
    "a learner's cross-validated error rate minus that. A dataset is one sample, and may be easier or harder "
    "than its distribution, so an excess can be negative."
)
_MEANINGS = {
    "F1": "how poorly the best single feature separates the classes' means",
    "F1v": "how poorly the best linear combination of the features separates the classes' means",
    "F2": "the share of the data's bounding box in which the classes' ranges overlap",
    "F3": "the share of examples in the overlap of the classes' ranges, on the feature where it is least",
    "F4": "the share of examples left when each feature in turn removes those outside that overlap",
    "L1": "a measure of how far a linear SVM's training errors lie on the wrong side",
    "L2": "the training error of a linear SVM",
    "L3": "a linear SVM's error on points interpolated within a class",
    "N1": "the share of examples that the minimum spanning tree joins to another class",
    "N2": "the summed distance to the nearest neighbour of the same class, as a share of that sum plus the "
    "same sum for the other classes",
    "N3": "the leave-one-out error of the nearest neighbour",
    "N4": "the nearest neighbour's error on points interpolated within a class",
    "T1": "the number of spheres of one class each that cover the examples, per example",
    "LSC": "one minus the mean share of examples that are nearer to an example than any of another class",
    "Density": "one minus the density of the graph that joins near examples of the same class",
    "ClsCoef": "one minus the clustering coefficient of the graph that joins near examples of the same class",
    "Hubs": "one minus the mean hub score in the graph that joins near examples of the same class",
    "T2": "the number of features per example",
    "T3": "the number of principal components that hold 95% of the variance, per example",
    "T4": "the number of principal components that hold 95% of the variance, per feature",
    "C1": "one minus the normalised entropy of the classes' shares",
    "C2": "one minus the inverse of the classes' imbalance ratio",
}
_FAMILIES = {
    "copula": ("a Gaussian copula", "Gaussian copulas", " fitted to real data and then altered"),
    "gaussians": ("a Gaussian mixture", "Gaussian mixtures", ""),
    "layers": ("a set of layers", "sets of layers", " with curved boundaries"),
    "rules": ("a set of rules", "sets of rules", " on the axes"),
    "checkerboard": ("a checkerboard", "checkerboards", ""),
    "lattice": ("a lattice", "lattices", " with about as many cells as examples"),
}


def meanings(names: Iterable[str]) -> list[Text]:
    """Return a sentence for each of the names that is a measure, or an axis made of them."""
    wanted = set(names)
    known = _MEANINGS | {
        f"PC{number}": f"the {word} principal component of the real datasets' measures"
        for number, word in enumerate(["first", "second"], 1)
    }
    return [(Styled("bold", name), f" is {meaning}.") for name, meaning in known.items() if name in wanted]


def space(study: Study) -> Iterator[Text]:
    options = study.settings.generate
    yield (
        "We describe the datasets by measures of classification complexity",
        cite("ho2002", "lorena2019"),
        ".",
    )
    if options.projected:
        yield "The axes PC1 and PC2 are the first two principal components of the real datasets' measures."
    elif set(options.axes) <= set(study.found.places):
        yield from (f"{axis} is {_MEANINGS[axis]}." for axis in options.axes)


def generation(study: Study, generated: pd.DataFrame) -> Iterator[Text]:
    options = study.settings.generate
    yield (
        "Generated datasets can fill the regions of this space that real ones leave empty",
        cite("macia2010", "macia2014"),
        f". Each of ours has {span(generated['rows'])} rows and {span(generated['classes'])} "
        f"classes, and was made for an empty bin of a grid over {listed(options.axes)} with {options.bins} "
        "bins along each axis. No learner of this study took part in the search.",
    )
    if options.strategy == "pareto":
        yield "The search used NSGA-II", cite("deb2002"), "."
    elif len(study.found.worlds):
        counts = study.found.worlds["family"].value_counts()
        kinds = [
            (one if counts[family] == 1 else f"{counts[family]:,} {many}") + how
            for family, (one, many, how) in _FAMILIES.items()
            if family in counts
        ]
        first = ", starting with those nearest the real datasets," * bool(study.occupied[0])
        yield (
            f"For each bin{first} we searched for a distribution whose samples lie in it on average, and "
            f"drew the dataset from it afresh. We used {listed(kinds)}."
        )
        yield (
            "The generator's ranges were set beforehand so that standard learners rank on its datasets about "
            "as they do on small real ones, so such agreement is no independent evidence."
        )
    yield phrases.on_generated(study)


def blocks(study: Study, figures: Mapping[str, Figure]) -> Iterator[Block | None]:
    if len(worlds := study.found.worlds):
        said = (
            "A world is a distribution that was made for a hole in the map, and each generated dataset is a "
            f"fresh sample of one. This study has {counted(len(worlds), 'world')}. Since the distribution is "
            "known, we can work out its Bayes error, the least error rate that any classifier can expect."
        )
        yield from [Paragraph(said, PAGE), figures.get("excess"), table(study)]


def table(study: Study) -> Table | None:
    if (errors := excess_errors(study)).empty:
        return None
    means, worlds = mean_excess(errors), errors.drop_duplicates("dataset")
    by_learner = errors.pivot_table("excess", "dataset", "learner", dropna=False).loc[worlds["dataset"]]
    columns = [
        Words("Dataset", [*map(DatasetName, worlds["dataset"]), "Mean"]),
        Words("Family", [*worlds["family"], ""]),
        Column("Bayes", [*worlds["bayes_error"], worlds["bayes_error"].mean()], numbers.fixed),
        *(Column(str(name), [*by_learner[name], mean], numbers.fixed) for name, mean in means.items()),
    ]
    caption = [EXCESS, "A dash: the learner failed on a fold." * means.hasnans]
    title = f"Excess over the Bayes error on {counted(len(worlds), 'generated dataset')}"
    files = "generate/worlds.csv evaluate/models.csv"
    return Table("excess", title, columns, caption, files=files, data=errors, media=TYPESET, footer=1)
