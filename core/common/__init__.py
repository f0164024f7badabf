"""What both QGIS and the engine import. It needs only the standard library of Python 3.9."""
