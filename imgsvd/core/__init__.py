"""Arrays in, arrays out: solvers, methods, metrics and view rendering. No I/O and no Qt."""
