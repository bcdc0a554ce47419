"""`python -m facette`."""

from facette.cli import run

if __name__ == "__main__":
    run()
