# The first process of a stand-in phone: builds its file system, then starts adbd for each line of input.
# PhoneRig runs it in the sandbox, with PYTHON, PROGRAMS, LIBRARIES, STATE, ADBD_PORT, DISK_MB and BIONIC set.
set -eu
[ $$ = 1 ] || { echo "only PhoneRig may start a phone" >&2; exit 1; }
cd "$STATE"
mount -t tmpfs phone root
cd root

share() { mkdir -p "./$2" && mount --rbind "$1" "./$2"; }
share "$STATE/sys" sys
share "$STATE/answers" answers
share "$STATE/data" data
[ -z "$DISK_MB" ] || mount -t tmpfs -o "size=${DISK_MB}m" storage data/local/tmp
for folder in /usr/lib "$PROGRAMS"; do
    share "$folder" "$folder"
    mount -o remount,bind,ro "./$folder"
done
mkdir -p proc dev system/bin
mount -t proc proc proc
for device in /dev/null /dev/zero /dev/urandom; do
    : >".$device"
    mount --bind "$device" ".$device"
done
ln -s usr/lib lib
ln -s system/bin bin
[ ! -d /lib64 ] || cp -rL /lib64/ lib64

find_program() { find "$PROGRAMS/bin" "$PROGRAMS/usr/bin" -name "$1" 2>/dev/null | head -n 1; }
toybox=$(find_program toybox)
"$toybox" | xargs -n 1 | "$PYTHON" -ISc '
import os, sys
for tool in sys.stdin.read().split(): os.symlink(sys.argv[1], f"system/bin/{tool}")' "$toybox"
ln -sf "$(find_program mksh)" system/bin/sh
printf '#!/bin/sh\ncat /answers/getprop\n' >system/bin/getprop
printf '#!/bin/sh\ncat "/answers/$1"\n' >system/bin/dumpsys
chmod +x system/bin/getprop system/bin/dumpsys
for tool in am settings input wm; do install "${0%/*}/android_tools.sh" "system/bin/$tool"; done
if [ -n "$BIONIC" ]; then
    cp "$BIONIC/bin/linker64" system/bin/
    cp -r "$BIONIC/lib64" system/
fi

# The loader takes the library path as an option, so that programs on the phone don't inherit it.
loader=$(ls /usr/lib/*-linux-gnu/ld-linux-*.so.? | head -n 1)
exec env -i PATH=/system/bin ADBD_PORT="$ADBD_PORT" "$toybox" chroot . /bin/sh -c \
    'while read -r _; do "$@" </dev/null & done' init \
    "$loader" --library-path "$LIBRARIES" "$PROGRAMS/usr/lib/android-sdk/platform-tools/adbd"
