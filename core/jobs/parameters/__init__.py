"""Each job's parameters. A field has the name of its Processing parameter, in lower case."""
