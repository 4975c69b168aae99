"""The language server.

server       the protocol: which message goes where
workspace    the files as the editor has them at one moment, and which of them use which
analysis     one task, as far as it can be read, with its `occurrences` of names
review       the work that follows an edit or a save, off the thread that reads messages
findings     its errors, lints, verdicts and fixes, in the protocol's terms
navigation, renaming, completion, hover, colours    the answers to requests
"""
