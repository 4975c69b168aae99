"""Says why a goal or check does not hold, tries mends, and warns of likely mistakes."""
