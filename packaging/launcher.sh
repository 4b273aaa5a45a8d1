#!/bin/sh
# The `nnsel` command on Linux and macOS. The build substitutes the interpreter's relative path.
# -I ignores the user's Python settings and packages; -B leaves the installed files unmodified.
exec "$(dirname "$(readlink -f "$0")")/@INTERPRETER@" -I -B -m nnsel_launcher "$@"
