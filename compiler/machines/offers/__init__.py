"""From a strategy, or from none, to the actions that each agent is offered."""
