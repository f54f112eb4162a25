"""Which taxa are kinds of which, and which meet in nature."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pestvision import knowledge


def kinship(taxa: Sequence[str]) -> NDArray[np.bool_]:
    """[narrow, broad]: true where the first taxon is a kind of the second."""
    broader = [knowledge.lineage(taxon)[1:] for taxon in taxa]
    return np.array([[broad in above for broad in taxa] for above in broader])


def meetings(taxa: Sequence[str]) -> set[tuple[str, str]]:
    """Those of the taxa that meet in nature, both ways round: an enemy and its prey, and an ant and what it guards."""
    pairs = {(link.enemy, link.pest) for link in knowledge.links_among(taxa)}
    pairs |= {(one.guard, one.pest) for one in knowledge.guards()}
    return pairs | {(second, first) for first, second in pairs}
