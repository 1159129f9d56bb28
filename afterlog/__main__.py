"""`python -m afterlog`."""

from afterlog.services.cli.main import main

if __name__ == "__main__":
    main()
