#!/bin/bash
# Runs the README's two commands on the last commit, in a Debian that has only Python, pip, venv and git.
#
#     sudo packaging/check_fresh_debian.sh NEW_FOLDER [PATH...]
#
# It needs a Debian with debootstrap, Xvfb and xdotool, whose release, mirror, certificates and PIP_ variables it takes
# over. Each PATH, such as pip's settings or a folder of wheels, can be read in the new system under the same name.
set -euo pipefail

# The mounts are made in a namespace of their own, so they end with the script and the folder is safe to delete.
[ "${OWN_MOUNTS-}" ] || OWN_MOUNTS=1 exec unshare --mount "$0" "$@"

checkout=$(realpath "$(dirname "$0")/..")
root=$(realpath "${1:?name a new folder}")
shift
mkdir "$root"

release=$(. /etc/os-release && echo "$VERSION_CODENAME")
mirror=$(apt-get indextargets --format '$(REPO_URI)' "Codename: $release" "Origin: Debian" | sort -u | head -1)
debootstrap --variant=minbase --include=python3,python3-pip,python3-venv,git,ca-certificates "$release" "$root" "$mirror"
git clone --no-hardlinks "$checkout" "$root/root/mocap"

mount -t proc proc "$root/proc"
mount -t sysfs -o ro sysfs "$root/sys"
mount -t tmpfs tmpfs "$root/dev/shm"
mount -t devpts devpts "$root/dev/pts"
cp /etc/hosts "$root/etc/hosts"
for path in /etc/ssl/certs/ca-certificates.crt "$@"; do
    if [ -d "$path" ]; then mkdir -p "$root$path"; else install -D /dev/null "$root$path"; fi
    mount --bind -o ro "$path" "$root$path"
done

mapfile -t passed < <(env | grep -iE '^(PIP_\w+|\w+_proxy|NODE_EXTRA_CA_CERTS|PYTEST_ADDOPTS)=')
inside=(chroot "$root" env -i -C /root/mocap HOME=/root PATH=/usr/sbin:/usr/bin LANG=C.UTF-8 "${passed[@]}")

trap 'kill $(jobs -p) 2>/dev/null || true' EXIT
mkfifo "$root/tmp/display"
Xvfb -displayfd 3 -screen 0 1366x768x24 3>"$root/tmp/display" &
export DISPLAY=":$(head -1 "$root/tmp/display")"

setsid "${inside[@]}" DISPLAY="$DISPLAY" python3 packaging/start.py &
app=$!
trap 'kill -- -$app $(jobs -p) 2>/dev/null || true' EXIT
until xdotool search --onlyvisible --name sample; do
    kill -0 $app
    sleep 2
done
# The window works on the clip by itself, which begins with fetching the detector and ends with compiling the lifter.
until compgen -G "$root/root/.cache/mocap-app/compiled/lifter*"; do
    kill -0 $app
    sleep 2
done
kill -- -$app
echo "The window opened and captured the bundled clip."

"${inside[@]}" python3 packaging/start.py test
