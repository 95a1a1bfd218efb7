#!/usr/bin/env bash
# Runs a command as root under Debian's Linux 6.1 in qemu, with cgroup v2, Yama 1 and no
# network. It sees this machine's files, and what it writes is lost. For x86-64 hosts.
#
#   on_host_files.sh CACHE COMMAND...
# shellcheck source-path=SCRIPTDIR
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
cache=$(realpath -m "$1")
source "$here/debian.sh"

# In the order in which they need each other.
modules=(virtio virtio_ring virtio_pci_modern_dev virtio_pci_legacy_dev virtio_pci
  netfs fscache 9pnet 9pnet_virtio 9p overlay unix_diag inet_diag tcp_diag llc stp bridge veth)
kernel=$cache/kernel-with-9p
once "${kernel##*/}" unpack_kernel amd64 bookworm amd64 "${modules[@]}"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch"/{top,top/{host,changes,new}}
cp "$kernel"/*.ko "$(command -v busybox)" "$scratch/top/"
cat >"$scratch/top/init" <<END
#!/busybox sh
for module in ${modules[*]}; do /busybox insmod /\$module.ko; done
/busybox mount -t 9p -o ro,trans=virtio,version=9p2000.L,cache=loose,msize=512000 host /host
/busybox mount -t tmpfs changes /changes
/busybox mkdir /changes/upper /changes/work
/busybox mount -t overlay -o lowerdir=/host,upperdir=/changes/upper,workdir=/changes/work root /new
/busybox cp /command /new/
exec /busybox switch_root /new /bin/bash /command
END
chmod +x "$scratch/top/init"
cat >"$scratch/top/command" <<END
export HOME=/root PATH=${PATH@Q} $(env | grep -E '^(FOSTER_TEST_\w+|CI)=\S*$' | xargs)
# Container engines need a /tmp that is no overlay. The host's files stay in view.
mkdir /host-tmp && mount --no-mtab --bind /tmp /host-tmp
$(<"$here/inside/mounts.sh")
ln -s /host-tmp/* /tmp/
cd ${PWD@Q} && $(printf '%q ' "${@:2}")
echo "guest: status \$?"
echo b >/proc/sysrq-trigger
END
pack "$scratch/top" >"$scratch/initrd"

# The guest's clock counts instructions, so emulation is too slow for no test's patience.
qemu-system-x86_64 -M pc -cpu qemu64 -accel tcg -icount shift=0,sleep=off -smp 1 -m 4096 \
  -nodefaults -nic none -display none -serial stdio -no-reboot \
  -virtfs local,path=/,mount_tag=host,security_model=none,readonly=on,multidevs=remap \
  -kernel "$kernel/vmlinuz" -initrd "$scratch/initrd" \
  -append 'console=ttyS0 loglevel=1 panic=-1 mitigations=off norandmaps cryptomgr.notests' \
  </dev/null | stdbuf -oL tr -d '\r' | tee "$scratch/log"
grep -qx 'guest: status 0' "$scratch/log"
