"""Games on decision diagrams, for a team that shares what it sees."""
