"""Whether a learned variable's data left its effects open, which an edit must not hide."""

from collections.abc import Mapping

from beliefd.v1.network_pb2 import Variable


def has_open_effects(variable: Variable, network: Mapping[str, Variable]) -> bool:
    """It has an undirected edge, or hidden variables link it to a child (Tian and Pearl)."""
    name, others = variable.name, network.values()
    if variable.hidden or variable.undirected or any(name in each.undirected for each in others):
        return True
    if not (hidden := {each.name for each in others if each.hidden}):
        return False
    links = [{each.name, *hidden.intersection(each.parents)} for each in others]
    district = {name}
    while more := [link for link in links if link & district and link - district]:
        district.update(*more)
    return any(name in network[member].parents for member in district)
