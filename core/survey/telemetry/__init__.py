"""From footage and GPS logs to a clean track."""
