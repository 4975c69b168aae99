"""How large a `.team` task may be. Each limit is well above real use, and is reached within seconds."""

MOST_AGENTS = 2_000
MOST_DECLARATIONS = 200_000  # Agents, variables, actions and statements, once loops are written out.
MOST_VALUES = 2**20  # Of one integer variable.
LARGEST_INTEGER = 2**62  # Of any value that an expression or a part of it can take.
MOST_DIGITS = 60  # Above or below the line, of a probability as a fraction.
MOST_DEPTH = 200  # Of an expression, through the `def`s in it.
MOST_STATEMENT_SIZE = 500_000  # Names, numbers and operators of one statement, written out.
MOST_SIZE = 3_000_000  # The same, of the whole task.
MOST_FILES = 100
