"""The verdict on one question, and its explanation."""

from collections.abc import Hashable, Set
from weakref import WeakKeyDictionary

from beliefd.errors import NotIdentifiableError
from beliefd_server.network.causal.confounding import Hedge, find_hedge
from beliefd_server.network.causal.directions import deciding_edge
from beliefd_server.network.causal.graph import (
    CausalGraph,
    Edge,
    Gap,
    Question,
    bayes_ball,
    causal_graph,
    closure,
)
from beliefd_server.network.network import Network
from beliefd_server.network.quoting import listing, quote

_GRAPHS: WeakKeyDictionary[Network, CausalGraph] = WeakKeyDictionary()
_VERDICTS: WeakKeyDictionary[Network, dict[Hashable, bool]] = WeakKeyDictionary()
_MOST_VERDICTS, _MOST_ACTIONS = 64, 8


def graph_of(network: Network) -> CausalGraph:
    if network not in _GRAPHS:
        _GRAPHS[network] = causal_graph(network)
    return _GRAPHS[network]


def leaves_effects_open(network: Network) -> bool:
    graph = graph_of(network)
    return bool(graph.hidden or graph.undirected or graph.rewired)


def refusal(network: Network, question: Question) -> NotIdentifiableError | None:
    """None if the question is identified. Its nodes are variables, at every step if dynamic.

    The two checks are independent: the first finds the answer equal in all graphs of the class,
    and the second that in one of them the visible variables determine it.
    """
    graph = graph_of(network)
    question = _in_every_slice(_simplified(question, graph.hidden), network, graph)
    if graph.undirected and (edge := deciding_edge(graph, question)):
        return undirected_error(network, edge, question.targets)
    if graph.hidden and (hedge := find_hedge(graph, question)):
        return hidden_error(network, hedge, question.targets)
    return rewiring_refusal(network, question) if graph.rewired else None


def rewiring_refusal(network: Network, question: Question) -> NotIdentifiableError | None:
    """Refuses an action that reaches a rewired variable, unless only its causes matter.

    Any other variable may be its effect, even a former parent.
    """
    graph = graph_of(network)
    for node in sorted(graph.rewired & closure(question.actions, graph.children)):
        if bayes_ball(graph, question).requisite - closure([node], graph.parents):
            name = quote(_name(network, node))
            return NotIdentifiableError(
                f"the model does not determine the effect on {_listed(network, question.targets)}: "
                f"its data left the effects of {name} open, and giving {name} other parents has "
                "not settled them. Learn again with tiers= or edges=, from data that records its "
                "causes, before you edit the model"
            )
    return None


def requisite_tables(network: Network, question: Question) -> set[int]:
    """The variables whose tables the answer depends on."""
    graph = graph_of(network)
    question = _in_every_slice(_simplified(question, frozenset()), network, graph)
    return {node % len(network.variables) for node in bayes_ball(graph, question).requisite}


def affected_gaps(network: Network, actions: Set[int]) -> set[Gap]:
    """Those in the tables of the actions' consequences."""
    graph, count = graph_of(network), len(network.variables)
    if not graph.gaps:
        return set()
    # No earlier step acts on step 0.
    at_once = closure(actions, graph.children, ends=set(range(count, len(graph.parents))))
    ever = {node % count for node in closure(actions, graph.children)}

    def is_affected(gap: Gap) -> bool:
        reached = at_once if gap.serves_step_0_alone(network) else ever
        return gap.variable not in actions and gap.variable in reached

    return set(filter(is_affected, graph.gaps))


def determines_everything(network: Network, whole: Question) -> bool:
    """`whole` has every variable as a target, and no findings. The verdict is remembered."""
    verdicts = _VERDICTS.setdefault(network, {})
    key = frozenset(whole.forced), frozenset(whole.randomised)
    if (verdict := verdicts.get(key)) is None:
        verdict = refusal(network, whole) is None
        if len(verdicts) < _MOST_VERDICTS and len(whole.actions) <= _MOST_ACTIONS:
            verdicts[key] = verdict
    return verdict


def undirected_error(network: Network, edge: Edge, targets: Set[int]) -> NotIdentifiableError:
    first, second = (quote(_name(network, end)) for end in edge)
    return NotIdentifiableError(
        f"the model does not determine the effect on {_listed(network, targets)}: its data could "
        f"not direct the edge {first} - {second}. Say which causes which, by learning again with "
        "tiers= or required= (--tier, --require), or with edges= in learn_parameters"
    )


def hidden_error(network: Network, hedge: Hedge, targets: Set[int]) -> NotIdentifiableError:
    action, hidden = (quote(_name(network, node)) for node in hedge)
    role = "" if action == hidden else f", which confounds {action}"
    return NotIdentifiableError(
        f"the model does not determine the effect on {_listed(network, targets)}: no row of its "
        f"data showed {hidden}{role}. Other tables fit equally well, and give other effects. "
        f"Learn from data that records {hidden}"
        + (f", or in which {action} was set at random" if role else "")
    )


def _simplified(question: Question, hidden: Set[int]) -> Question:
    """Each node keeps one part, apart from likelihoods on a target."""
    forced = question.forced | (question.randomised & question.observed)
    targets = question.targets - forced - question.observed
    observed = question.observed - forced
    weighted = (question.weighted - forced) | (observed & hidden)
    return Question(targets, observed - hidden, weighted, forced, question.randomised - forced)


def _in_every_slice(question: Question, network: Network, graph: CausalGraph) -> Question:
    if not network.is_dynamic:
        return question
    starts = range(0, len(graph.parents), len(network.variables))
    return Question(*({start + at for start in starts for at in part} for part in question))


def _name(network: Network, node: int) -> str:
    return network.variables[node % len(network.variables)].name


def _listed(network: Network, nodes: Set[int]) -> str:
    return listing(list(dict.fromkeys(_name(network, node) for node in sorted(nodes))))
