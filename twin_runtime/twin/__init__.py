"""One athlete's twin, as pure steps: state in; state and messages out."""
