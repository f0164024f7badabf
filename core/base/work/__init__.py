"""Running the heavy steps in parallel, and remembering their results so that a run can resume."""
