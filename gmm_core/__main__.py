"""`python -m gmm_core` is the `gmm` command."""

import sys

from gmm_core.cli import main

if __name__ == "__main__":
    sys.exit(main())
