"""Pairs records with true assets, one to one, by distance and facing."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import min_weight_full_bipartite_matching
from scipy.spatial import KDTree

from ...base.geodesy import earth_centred_m, turn_deg
from ...common.errors import UserError
from .points import Points

MATCH, DUPLICATE, FALSE, MISSED, MERGED, WRONG_FACING = (
    "match",
    "duplicate",
    "false",
    "missed",
    "merged",
    "wrong_facing",
)
# Panels on one post are equally near, so looks decide between them, but never whether they match.
_UNLIKE_M = {"class": 0.5, "type": 0.1, "legend": 0.1}
_MOST_PAIRS = 20_000_000


@dataclass(frozen=True)
class Matching:
    records: np.ndarray  # the matched pairs
    truths: np.ndarray
    errors_m: np.ndarray
    turns_deg: np.ndarray  # NaN where either has no facing
    record_states: np.ndarray
    truth_states: np.ndarray


def match(records: Points, truths: Points, radius_m: float, tolerance_deg: float) -> Matching:
    """As many pairs as possible, and of those the nearest."""
    record_tree, truth_tree = (KDTree(earth_centred_m(p.lon_lat)) for p in (records, truths))
    if record_tree.count_neighbors(truth_tree, radius_m) > _MOST_PAIRS:
        raise UserError(
            f"More than {_MOST_PAIRS:,} pairs lie within {radius_m:g} m of each other. Choose a "
            "smaller radius, and check that the layers' positions are right."
        )
    near = record_tree.sparse_distance_matrix(truth_tree, radius_m + 1e-6, output_type="ndarray")
    a, b, distances_m = near["i"], near["j"], near["v"]
    turns_deg = np.abs(turn_deg(records.facing_deg[a] - truths.facing_deg[b]))
    costs = distances_m + np.nan_to_num(turns_deg) * 1e-3
    for name, cost_m in _UNLIKE_M.items():
        costs += cost_m * (records.texts[name][a] != truths.texts[name][b])
    facing_fits = ~(turns_deg > tolerance_deg + 1e-6)
    record_states = np.full(len(records), FALSE, object)
    truth_states = np.full(len(truths), MISSED, object)

    def settle(candidates: np.ndarray, state: str) -> np.ndarray:
        pairs = np.flatnonzero(candidates)
        pairs = pairs[_one_to_one(a[pairs], b[pairs], costs[pairs])]
        record_states[a[pairs]] = truth_states[b[pairs]] = state
        return pairs

    chosen = settle(facing_fits, MATCH)
    # Were facing judged on the matches alone, it could never be wrong.
    settle((record_states[a] == FALSE) & (truth_states[b] == MISSED), WRONG_FACING)
    spare = facing_fits & (record_states[a] == FALSE) & (truth_states[b] == MATCH)
    absorbed = facing_fits & (record_states[a] == MATCH) & (truth_states[b] == MISSED)
    record_states[a[spare]], truth_states[b[absorbed]] = DUPLICATE, MERGED
    return Matching(
        a[chosen], b[chosen], distances_m[chosen], turns_deg[chosen], record_states, truth_states
    )


def _one_to_one(a: np.ndarray, b: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """Which of these pairs to keep."""
    if not len(a):
        return np.empty(0, int)
    a, b = (np.unique(side, return_inverse=True)[1] for side in (a, b))
    count, others = a.max() + 1, b.max() + 1
    # Each record may instead take a stand-in, which costs more than any chain of swaps would.
    own = np.arange(count)
    weights = np.r_[costs + 1, np.full(count, (costs.max() + 1) * 1000)]
    graph = coo_array((weights, (np.r_[a, own], np.r_[b, others + own])))
    partners = min_weight_full_bipartite_matching(graph.tocsr())[1]
    return np.flatnonzero(partners[a] == b)
