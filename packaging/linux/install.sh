#!/bin/sh
# Puts this folder's app in the user's menu, and opens .mocap files with it. With --remove, undoes that.
set -eu
here=$(cd "$(dirname "$0")" && pwd -P)
data=${XDG_DATA_HOME:-$HOME/.local/share}
entry=$data/applications/mocap-app.desktop
icon=$data/icons/hicolor/scalable/apps/mocap-app.svg
type=$data/mime/packages/mocap-app.xml

case "$*" in
"")
    install -D -m 644 "$here/mocap-app.svg" "$icon"
    install -D -m 644 "$here/mocap-app.xml" "$type"
    install -D -m 644 "$here/mocap-app.desktop" "$entry"
    # A desktop entry escapes twice: as a command, then as text.
    program=$(printf '%s' "$here/mocap" | sed 's/["`$\\]/\\&/g; s/\\/\\\\/g; s/%/%%/g')
    printf 'Exec="%s" %%f\n' "$program" >>"$entry"
    echo "Mocap is in the menu. Run this again if you move $here."
    ;;
--remove)
    rm -f "$entry" "$icon" "$type"
    ;;
*)
    echo "usage: $0 [--remove]" >&2
    exit 2
    ;;
esac
if command -v update-mime-database >/dev/null && [ -d "$data/mime/packages" ]; then
    update-mime-database "$data/mime"
fi
if command -v update-desktop-database >/dev/null && [ -d "$data/applications" ]; then
    update-desktop-database "$data/applications"
fi
