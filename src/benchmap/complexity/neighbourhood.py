"""N1 to N4, T1 and LSC: how the classes mix among near neighbours."""

import numpy as np

from benchmap.complexity.context import Context, Undefined
from benchmap.complexity.encoding import NUMERIC, interpolate


def n1(context: Context) -> float:
    """Return the share of rows that the minimum spanning tree joins to another class.

    Identical rows allow many trees. In this one, identical rows of several classes each touch an enemy, and
    other edges meet the first copy that avoids joining two classes.
    """
    node, labels, parent = context.examples.copy_of, context.examples.labels, context.space.sweep.parent
    holds = np.zeros((node.max() + 1, labels.max() + 1), bool)
    holds[node, labels] = True
    mixed = holds.sum(axis=1) > 1
    crosses = ~(holds[node] & holds[node[parent]]).any(axis=1)
    touched = np.zeros(len(holds), bool)
    touched[node[crosses]] = touched[node[parent[crosses]]] = True
    return float(mixed[node].sum() + (touched & ~mixed).sum()) / context.rows


def n2(context: Context) -> float:
    sweep = context.space.sweep
    has_friend = np.isfinite(sweep.friend)
    friends, enemies = sweep.friend[has_friend].sum(), sweep.enemy[has_friend].sum()
    if not has_friend.any():
        raise Undefined("every row is alone in its class")
    if not friends + enemies:
        raise Undefined("every row has both a friend and an enemy at distance 0")
    context.remark_on_lone_rows("are left out of both sums")
    return float(friends / (friends + enemies))


def n3(context: Context) -> float:
    return float(context.space.sweep.error.mean())


def n4(context: Context) -> float:
    examples, space = context.examples, context.space
    origin = np.where(examples.categorical, np.arange(len(examples.categorical)), NUMERIC)
    points, labels = interpolate(space.points.rows, origin, examples.sizes, context.rng("N4"))
    context.remark_on_lone_rows("interpolate to that row")
    return space.errors(points, labels) / context.rows


def t1(context: Context) -> float:
    return context.space.spheres() / context.rows


def lsc(context: Context) -> float:
    return 1 - int(context.space.sweep.local_set.sum()) / context.rows**2
