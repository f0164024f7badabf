"""The dock, the map tool and the parameter widgets."""
