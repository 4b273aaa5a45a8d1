#!/bin/sh
# Run by the .run installer: installs nnsel under the prefix $1, by default ~/.local.
set -eu
umask 022
payload_directory=$PWD

minimum_glibc=$(cat minimum-glibc)
system_glibc=$(getconf GNU_LIBC_VERSION 2> /dev/null | cut -d ' ' -f 2)
if ! printf '%s\n' "$minimum_glibc" "$system_glibc" | sort -V -c 2> /dev/null; then
    echo "nnsel requires glibc $minimum_glibc or later. This system has ${system_glibc:-none}." >&2
    exit 1
fi

cd "${USER_PWD:-.}"
mkdir -p "${1:-$HOME/.local}"
cd "${1:-$HOME/.local}"
prefix=$PWD

# Extract and start the new version first, so that a failure leaves the installed one intact.
mkdir -p bin lib
staging_directory=$(mktemp -d "$prefix/lib/nnsel-new.XXXXXX")
trap 'rm -rf "$staging_directory"' EXIT
trap 'exit 1' HUP INT TERM
tar -xJf - --no-same-owner -C "$staging_directory" < "$payload_directory/data.tar.xz"
"$staging_directory/usr/bin/nnsel" --help > /dev/null
cp "$payload_directory/uninstall.sh" "$staging_directory/usr/lib/nnsel/uninstall"

# _internal is the runtime directory of version 1.0.
rm -rf lib/nnsel/runtime lib/nnsel/_internal lib/nnsel/licences
mkdir -p lib/nnsel
mv "$staging_directory"/usr/lib/nnsel/* lib/nnsel/
ln -sf ../lib/nnsel/nnsel bin/nnsel
mkdir -p share
cp -R "$staging_directory"/usr/share/* share/

# The desktop's PATH may lack $prefix/bin, so Exec is an absolute path, with desktop entry escaping.
escaped_path=$(printf %s "$prefix/bin/nnsel" | sed -e 's/["`$\\]/\\&/g' -e 's/\\/\\\\/g' -e 's/%/%%/g')
{
    grep -v '^Exec=' "$staging_directory/usr/share/applications/nnsel.desktop"
    printf 'Exec="%s" %%f\n' "$escaped_path"
} > share/applications/nnsel.desktop
update-mime-database share/mime 2> /dev/null || true
update-desktop-database share/applications 2> /dev/null || true

echo "nnsel is installed. Start it from the applications menu, or with $prefix/bin/nnsel"
echo "To remove it, run $prefix/lib/nnsel/uninstall"
