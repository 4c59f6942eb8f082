"""The sizes past which input is refused, each well above real use."""

MAX_FILE_BYTES = 256 * 2**20
MAX_DECOMPRESSED_BYTES = 512 * 2**20
MAX_FILE_PARTS = 2**24  # tags of XML, or tokens of a grammar; a table is one
MAX_NESTING = 100
MAX_VARIABLES = 200_000
MAX_STATES = 65_535
MAX_TABLE_ENTRIES = 2**26  # in all the tables of one model
MAX_NAME_LENGTH = 1_024
MAX_COMMENT_LENGTH = 2**20  # and of a title

MAX_TARGETS = MAX_VARIABLES
MAX_JOINT_ENTRIES = 2**24
MAX_COMPONENTS = 2**20  # in one mixture of normals
MAX_READING = 1e100  # of a continuous variable; its square must not overflow
MAX_ROWS = 100_000_000
MAX_DATA_CELLS = 2**30
MAX_LINE_CHARACTERS = 2**24  # in a data file
MAX_BUNDLED = 10_000  # queries in one message
MAX_TOP = 1_000
MAX_PARAMETERS_LISTED = 2**20  # by a sensitivity analysis
MAX_STATES_EXPLAINED = 2**24  # in all the explanations of one answer

MAX_DRAWN = 250  # variables in a picture that the server draws
MAX_NEIGHBOURS = 120  # of them around a variable; those further off are left out
MAX_ARC_SPANS = 5_000  # layers that its arcs cross, in sum

MAX_ID_LENGTH = 128
MAX_LABEL_LENGTH = 64
MAX_VERSIONS = 100_000  # of one model, as are the labels
MAX_LABELS = 1_000
MAX_PAGE_SIZE = 1_000
