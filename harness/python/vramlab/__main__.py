import sys

from vramlab.cli import main

sys.exit(main())
