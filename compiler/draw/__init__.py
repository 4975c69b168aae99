"""Pictures of a game, and of the runs that follow its machines."""
