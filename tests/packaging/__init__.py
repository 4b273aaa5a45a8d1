import sys
from pathlib import Path

# The scripts in packaging/ import `installers` as a top-level package.
sys.path.append(str(Path(__file__).parents[2] / "packaging"))
