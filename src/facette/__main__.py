"""`python -m facette`."""

import sys

from facette.cli import main

sys.exit(main())
