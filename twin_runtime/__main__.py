"""`python -m twin_runtime` is `twin`."""

from twin_runtime.cli.app import main

if __name__ == "__main__":
    main()
