"""One small network in every format, and random networks with every feature."""

import numpy as np

from beliefd_server.formats import parse_network
from beliefd_server.network import Deterministic, Network, NoisyMax, Table, Transition, Variable

# Wet depends on Rain and Hose. No two of its rows are alike, so a wrong order of axes shows.
WET = [[[0.99, 0.01], [0.9, 0.1], [0.8, 0.2]], [[0.7, 0.3], [0.4, 0.6], [0.05, 0.95]]]
GARDEN = Network(
    [
        Variable("Rain", ("yes", "no"), (), Table(np.array([0.2, 0.8]))),
        Variable("Hose", ("full", "drip", "off"), (), Table(np.array([0.25, 0.25, 0.5]))),
        Variable("Wet", ("yes", "no"), ("Rain", "Hose"), Table(np.array(WET))),
    ]
)

BIF = """network garden {
}
variable Rain {
  type discrete [ 2 ] { yes, no };
}
variable Hose {
  type discrete [ 3 ] { full, drip, off };
}
variable Wet {
  type discrete [ 2 ] { yes, no };
}
probability ( Rain ) {
  table 0.2, 0.8;
}
probability ( Hose ) {
  table 0.25, 0.25, 0.5;
}
probability ( Wet | Rain, Hose ) {
  (yes, full) 0.99, 0.01;
  (no, full) 0.7, 0.3;
  (yes, drip) 0.9, 0.1;
  (no, drip) 0.4, 0.6;
  (yes, off) 0.8, 0.2;
  (no, off) 0.05, 0.95;
}
"""

DSC = """belief network "garden"
node Rain { type : discrete [ 2 ] = { "yes", "no" }; }
node Hose { name : "The {garden} hose; green"; type : discrete [ 3 ] = { "full", "drip", "off" }; }
node Wet { type = discrete[2] { "yes", "no" }; position = (10, 20); }
probability ( Rain ) { 0.2, 0.8; }
probability ( Hose ) { 0.25, 0.25, 0.5; }
probability ( Wet | Rain, Hose ) {
  (0, 0) : 0.99, 0.01;
  (1, 0) : 0.7, 0.3;
  (0, 1) : 0.9, 0.1;
  (1, 1) : 0.4, 0.6;
  (0, 2) : 0.8, 0.2;
  default : 0.05, 0.95;
}
"""

NET = r"""net { node_size = (80 40); HR_Desc = "90% \"sure\"; {really}"; }
node Rain { states = ("yes" "no"); }
discrete node Hose { label = ""; states = ("full" "drip" "off"); }
node Wet { states = ("yes" "no"); }
potential (Rain) { data = ( 0.2 0.8 ); }
potential ( Hose | ) { data = ( 0.25 0.25 0.5 ); experience = ( 8 ); }
potential (Wet | Rain Hose) {
  data
  = ((( 0.99 0.01 )  % Rain=yes Hose="full
      ( 0.9 0.1 )
      ( 0.8 0.2 ))
     (( 0.7 0.3 )
      ( 0.4 0.6 )
      ( 0.05 0.95 )));
}
"""

DNE = r"""// ~->[DNET-1]->~
bnet garden {
comment = "See http://example.org; \"wet\" \
    grass";
visual V1 { nodefont = font {shape= "Arial"; size= 9;}; };
node Rain { kind = NATURE; discrete = TRUE; states = (yes, no); parents = (); probs = (0.2, 0.8); };
node Hose { kind = NATURE; states = (full, drip, off); parents = (); probs = (0.25, 0.25, 0.5); };
node Wet {
    kind = NATURE;
    discrete = TRUE;
    states = (yes, no);
    parents = (Rain, Hose);
    probs =
        // yes   no      // Rain Hose
        (((0.99, 0.01),  // yes  full
          (0.9, 0.1),
          (0.8, 0.2)),
         ((0.7, 0.3),
          (0.4, 0.6),
          (0.05, 0.95)));  // no off ;
    visual V1 { size = (1, 2); link 1 { path = ((1, 2), (3, 4)); }; };
    };
};
"""

XMLBIF = """<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE BIF [ <!ELEMENT BIF ( NETWORK )*> <!ATTLIST VARIABLE TYPE (nature|decision) "nature"> ]>
<BIF VERSION="0.3" xmlns="http://example.org/xmlbif"><NETWORK>
<VARIABLE><NAME> Rain </NAME><OUTCOME>yes</OUTCOME><OUTCOME> no </OUTCOME></VARIABLE>
<VARIABLE TYPE="nature"><NAME>Hose</NAME>
  <OUTCOME>full</OUTCOME><OUTCOME>drip</OUTCOME><OUTCOME>off</OUTCOME></VARIABLE>
<VARIABLE><NAME>Wet</NAME><OUTCOME>yes</OUTCOME><OUTCOME>no</OUTCOME></VARIABLE>
<DEFINITION><FOR>Rain</FOR><TABLE>0.2 0.8</TABLE></DEFINITION>
<DEFINITION><FOR>Hose</FOR><TABLE>0.25 0.25 0.5</TABLE></DEFINITION>
<DEFINITION><FOR>Wet</FOR><GIVEN>Rain</GIVEN><GIVEN>Hose</GIVEN><TABLE>
  0.99 0.01 0.9 0.1 0.8 0.2<!-- and without rain -->
  0.7 0.3
  0.4 0.6
  0.05 0.95
</TABLE></DEFINITION>
</NETWORK></BIF>
"""

XDSL = """<?xml version="1.0" encoding="UTF-8"?>
<!-- A garden -->
<smile version="1.0" id="garden"><nodes>
<cpt id="Rain"><state id="yes"/><state id="no"/><probabilities>0.2 0.8</probabilities></cpt>
<cpt id="Hose"><state id="full"/><state id="drip"/><state id="off"/>
  <probabilities>0.25 0.25 0.5</probabilities></cpt>
<cpt id="Wet"><state id="yes"/><state id="no"/><parents>Rain Hose</parents>
  <probabilities>0.99 0.01 0.9 0.1 0.8 0.2 0.7 0.3
    0.4 0.6 0.05 0.95</probabilities></cpt>
</nodes></smile>
"""

UAI = """BAYES
3
2 3 2
3
3 0 1 2  # the tables come in any order
1 1
1 0

12
 0.99 0.01 0.9 0.1 0.8 0.2 0.7 0.3
 0.4 0.6 0.05 0.95
3 0.25 0.25 0.5
2 0.2 0.8
"""

JSON = """{"variables": [
  {"name": "Rain", "states": ["yes", "no"], "table": [0.2, 0.8]},
  {"name": "Hose", "states": ["full", "drip", "off"], "table": [0.25, 0.25, 0.5]},
  {"name": "Wet", "states": ["yes", "no"], "parents": ["Rain", "Hose"],
   "table": [0.99, 0.01, 0.9, 0.1, 0.8, 0.2, 0.7, 0.3, 0.4, 0.6, 0.05, 0.95]}
]}
"""

SAMPLES = {
    "bif": BIF,
    "dsc": DSC,
    "net": NET,
    "dne": DNE,
    "xml": XMLBIF,
    "xdsl": XDSL,
    "uai": UAI,
    "json": JSON,
}

AWKWARD_NAMES = [
    *("<5", "12+", "[0_0.4]", "(0.4, 1]", "1.0", "01", "-", "Asy/Patch", "a//b", "/*", "50%"),
    *("two words", " padded ", "TRUE", "true", "None", "é", "状態", "a;b", "a|b", "{x}", "#1"),
    *("table", "default", "property", "variable", "node", "a\\", "\\n", "it's", "<&>", "a\tb"),
    *('say "hi"', "line\nbreak", "\r", "\x01", "x=1", "probability", "net", "type"),
]


def read(text: str, name: str = "") -> Network:
    return parse_network(text.encode(), name)


def edited(text: str, old: str, new: str) -> str:
    assert old in text
    return text.replace(old, new, 1)


def random_network(seed: int, names=(), *, dynamic=False, tables_only=False) -> Network:
    """Its variables come in no particular order, and some of its names are taken from `names`."""
    rng = np.random.default_rng(seed)

    def pick(count, stem, share):
        chosen = [names[at] for at in rng.permutation(len(names))[:count] if rng.random() < share]
        return (*chosen, *(f"{stem}{at}" for at in range(len(chosen), count)))

    def rows(*shape):
        weights = rng.random(shape) ** 20 * (rng.random(shape) < 0.8)
        weights[..., 0] += 1e-3
        return weights / weights.sum(axis=-1, keepdims=True)

    states = {name: pick(rng.integers(1, 5), "s", 0.3) for name in pick(6, "V", 0.1)}
    variables = []
    for position, name in enumerate(order := list(states)):
        parents = tuple(order[at] for at in rng.permutation(position)[: rng.integers(4)])
        sizes, width = [len(states[parent]) for parent in parents], len(states[name])
        distribution, edges, transition = Table(rows(*sizes, width)), None, None
        kind = 0 if tables_only else rng.integers(4)
        if kind == 2:
            distribution = Deterministic(np.asarray(rng.integers(width, size=sizes)))
        if kind == 3:
            strongest_first = bool(rng.integers(2))
            effects = tuple(rows(size, width) for size in sizes)
            for effect in effects if rng.random() < 0.8 else ():
                effect[rng.integers(len(effect))] = np.eye(width)[-strongest_first]
            distribution = NoisyMax(effects, rows(width), strongest_first)
        if not tables_only and rng.random() < 0.3:
            edges = (-np.inf, *sorted(rng.normal(size=width)))[:: rng.choice([1, -1])]
        if dynamic and rng.random() < 0.6:
            previous = tuple(order[at] for at in rng.permutation(6)[: rng.integers(1, 3)])
            axes = [len(states[parent]) for parent in previous]
            transition = Transition(previous, rows(*axes, *sizes, width))
        variables.append(Variable(name, states[name], parents, distribution, edges, transition))
    return Network(variables[at] for at in rng.permutation(len(variables)))
