"""Lenses and mounts: how pixels relate to directions and to the road."""
