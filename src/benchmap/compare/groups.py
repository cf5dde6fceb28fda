"""Groups of learners that cannot be told apart."""

from itertools import islice

import networkx
import pandas as pd

MOST_GROUPS = 200


def groups(learners: pd.Index, undecided: pd.DataFrame) -> pd.DataFrame:
    """List the maximal sets of learners in which no pair differs. They need not be neighbours in rank.

    Such sets can be exponentially many. Then each learner gets one, grown from its nearest in rank.
    """
    graph = networkx.empty_graph(len(learners))
    ends = (learners.get_indexer(undecided[side]).tolist() for side in "ab")
    graph.add_edges_from(zip(*ends, strict=True))
    found = list(islice(networkx.find_cliques(graph), MOST_GROUPS + 1))
    if len(found) > MOST_GROUPS:
        found = [_grown(graph, learner) for learner in graph]
    distinct = sorted({tuple(sorted(group)) for group in found})
    rows = [(number, learners[member]) for number, group in enumerate(distinct, start=1) for member in group]
    return pd.DataFrame(rows, columns=["group", "learner"])


def _grown(graph: networkx.Graph, start: int) -> list[int]:
    group = [start]
    for other in sorted(graph[start], key=lambda other: (abs(other - start), other)):
        if all(other in graph[member] for member in group):
            group.append(other)
    return group
