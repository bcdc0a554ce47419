"""What bounds the time and memory that a source can take. docs/limits.md states each."""

MAX_CHARACTERS = 1_000_000
MAX_TOKEN_LENGTH = 1024
MAX_TOKENS = 200_000  # in the source, and again among those that macros take and make
MAX_MACRO_DEPTH = 64  # macro calls in the arguments of macro calls
MAX_DEPTH = 128  # statements, expressions and calls inside one another
MAX_WEIGHT = 200_000  # statements, operators and operands, once every call is inlined
MAX_CARRIED = 2_000_000  # summed over all branches and jumps: the values that each must carry
MAX_COMPONENTS = 16_384  # numbers in one variable
MAX_TYPE_DEPTH = 16  # structs and arrays inside one another
# Numbers in all the arrays that live in memory. At 16 lanes they take 512 kB of a thread's stack.
MAX_STORED = 8192
