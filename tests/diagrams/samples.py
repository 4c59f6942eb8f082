"""One small diagram, in Python and in each format. A grower may buy a forecast, and then heat."""

import beliefd

WORTH = -3 + 0.2 * 0.9 * 60 + 0.8 * (0.25 * 75 + 0.75 * 100)
"""Of the best strategy: buy, and heat if the forecast is cold."""


def orchard():
    net = beliefd.Network()
    net.add("Frost", ["yes", "no"], table=[0.2, 0.8])
    net.add_decision("Buy", ["yes", "no"])
    forecasts = [[[0.9, 0.1, 0], [0.25, 0.75, 0]], [[0, 0, 1], [0, 0, 1]]]
    net.add("Forecast", ["cold", "mild", "none"], ["Buy", "Frost"], forecasts)
    net.add_decision("Heat", ["yes", "no"], ["Forecast"])
    net.add_utility("Crop", ["Frost", "Heat"], [[60, 0], [75, 100]])
    net.add_utility("Fee", ["Buy"], [-3, 0])
    return net


XDSL = """<?xml version="1.0" encoding="UTF-8"?>
<smile version="1.0" id="orchard"><nodes>
<cpt id="Frost"><state id="yes"/><state id="no"/><probabilities>0.2 0.8</probabilities></cpt>
<decision id="Buy"><state id="yes"/><state id="no"/></decision>
<cpt id="Forecast"><state id="cold"/><state id="mild"/><state id="none"/>
<parents>Buy Frost</parents><probabilities>0.9 0.1 0 0.25 0.75 0 0 0 1 0 0 1</probabilities></cpt>
<decision id="Heat"><state id="yes"/><state id="no"/><parents>Forecast</parents></decision>
<utility id="Crop"><parents>Frost Heat</parents><utilities>60 0 75 100</utilities></utility>
<utility id="Fee"><parents>Buy</parents><utilities>-3 0</utilities></utility>
</nodes></smile>
"""

NET = """net { }
node Frost { states = ("yes" "no"); }
decision Buy { states = ("yes" "no"); }
node Forecast { states = ("cold" "mild" "none"); }
decision Heat { states = ("yes" "no"); }
utility Crop { }
utility Fee { }
potential (Frost) { data = (0.2 0.8); }
potential (Forecast | Buy Frost) { data = (((0.9 0.1 0) (0.25 0.75 0)) ((0 0 1) (0 0 1))); }
potential (Heat | Forecast) { data = ((0 1) (1 0) (1 1)); }
potential (Crop | Frost Heat) { data = ((60 0) (75 100)); }
potential (Fee | Buy) { data = (-3 0); }
"""

DNE = """bnet orchard {
node Frost { kind = NATURE; states = (yes, no); parents = (); probs = (0.2, 0.8); };
node Buy { kind = DECISION; states = (yes, no); parents = (); functable = (no); };
node Forecast { kind = NATURE; states = (cold, mild, none); parents = (Buy, Frost);
  probs = (((0.9, 0.1, 0), (0.25, 0.75, 0)), ((0, 0, 1), (0, 0, 1))); };
node Heat { kind = DECISION; states = (yes, no); parents = (Forecast); };
node Crop { kind = UTILITY; discrete = FALSE; parents = (Frost, Heat);
  functable = ((60, 0), (75, 100)); };
node Fee { kind = UTILITY; discrete = FALSE; parents = (Buy); functable = (-3, 0); };
};
"""

XMLBIF = """<?xml version="1.0"?>
<BIF VERSION="0.3"><NETWORK><NAME>orchard</NAME>
<VARIABLE TYPE="nature"><NAME>Frost</NAME><OUTCOME>yes</OUTCOME><OUTCOME>no</OUTCOME></VARIABLE>
<VARIABLE TYPE="decision"><NAME>Buy</NAME><OUTCOME>yes</OUTCOME><OUTCOME>no</OUTCOME></VARIABLE>
<VARIABLE TYPE="nature"><NAME>Forecast</NAME>
<OUTCOME>cold</OUTCOME><OUTCOME>mild</OUTCOME><OUTCOME>none</OUTCOME></VARIABLE>
<VARIABLE TYPE="decision"><NAME>Heat</NAME><OUTCOME>yes</OUTCOME><OUTCOME>no</OUTCOME></VARIABLE>
<VARIABLE TYPE="utility"><NAME>Crop</NAME><OUTCOME>0</OUTCOME></VARIABLE>
<VARIABLE TYPE="utility"><NAME>Fee</NAME><OUTCOME>0</OUTCOME></VARIABLE>
<DEFINITION><FOR>Frost</FOR><TABLE>0.2 0.8</TABLE></DEFINITION>
<DEFINITION><FOR>Forecast</FOR><GIVEN>Buy</GIVEN><GIVEN>Frost</GIVEN>
<TABLE>0.9 0.1 0 0.25 0.75 0 0 0 1 0 0 1</TABLE></DEFINITION>
<DEFINITION><FOR>Heat</FOR><GIVEN>Forecast</GIVEN></DEFINITION>
<DEFINITION><FOR>Crop</FOR><GIVEN>Frost</GIVEN><GIVEN>Heat</GIVEN>
<TABLE>60 0 75 100</TABLE></DEFINITION>
<DEFINITION><FOR>Fee</FOR><GIVEN>Buy</GIVEN><TABLE>-3 0</TABLE></DEFINITION>
</NETWORK></BIF>
"""

FILES = {"xdsl": XDSL, "net": NET, "dne": DNE, "xml": XMLBIF}
