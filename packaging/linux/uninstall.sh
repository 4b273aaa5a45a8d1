#!/bin/sh
# Removes what the .run installed, and nothing else.
set -eu
cd "$(dirname "$(readlink -f "$0")")/../.."
rm -rf lib/nnsel/runtime lib/nnsel/licences
rm -f bin/nnsel lib/nnsel/nnsel lib/nnsel/uninstall share/applications/nnsel.desktop \
    share/mime/packages/nnsel.xml share/icons/hicolor/*/apps/nnsel.svg \
    share/icons/hicolor/*/apps/nnsel.png
rmdir --ignore-fail-on-non-empty lib/nnsel
update-mime-database share/mime 2> /dev/null || true
update-desktop-database share/applications 2> /dev/null || true
echo "nnsel is removed. Your projects and settings are still there."
