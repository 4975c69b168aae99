"""From a query to a verdict, and from strategies to certified machines."""
