import sys

from nnsel_gui.cli import main

sys.exit(main())
