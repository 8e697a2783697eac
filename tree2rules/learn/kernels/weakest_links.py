"""The alpha at which cost-complexity pruning collapses each node."""

from tree2rules.core.tree import Floats, Ints
from tree2rules.runtime.jit import helper, kernel

_NONE = -1
LEFT, RIGHT, HEAP, LEAVES = range(4)


@helper
def _merged(one: int, other: int, alphas: Floats, links: Ints) -> int:
    """Two skew heaps as one, with the largest alpha on top."""
    top = tail = _NONE
    while one != _NONE or other != _NONE:
        if one == _NONE or (other != _NONE and alphas[other] > alphas[one]):
            one, other = other, one
        if tail == _NONE:
            top = one
        else:
            links[LEFT, tail] = one
        if other == _NONE:
            break
        tail, one = one, links[RIGHT, one]
        links[RIGHT, tail], links[LEFT, tail] = links[LEFT, tail], _NONE
    return top


@kernel
def weakest_links(
    first_child: Ints, n_branches: Ints, gains: Floats, alphas: Floats, links: Ints
) -> None:
    """Each node's gain per added leaf, together with the splits below it that would outlast it.

    `gains` arrives as each split's own; `links` is scratch space filled with -1.
    """
    for node in range(len(gains) - 1, -1, -1):
        if not n_branches[node]:
            continue
        heap, leaves = _NONE, n_branches[node] - 1
        for child in range(first_child[node], first_child[node] + n_branches[node]):
            heap = _merged(heap, links[HEAP, child], alphas, links)
        while heap != _NONE and alphas[heap] >= gains[node] / leaves:
            gains[node] += gains[heap]
            leaves += links[LEAVES, heap]
            heap = _merged(links[LEFT, heap], links[RIGHT, heap], alphas, links)
        alphas[node], links[LEAVES, node] = gains[node] / leaves, leaves
        links[HEAP, node] = _merged(heap, node, alphas, links)
