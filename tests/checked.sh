#!/usr/bin/env bash
# Usage: checked.sh assertions|address|threads PYTHON ARGUMENTS...
# Runs Python in a copy of the tree whose kernel has its assertions compiled in. `address` adds AddressSanitizer and
# UBSan, and `threads` adds ThreadSanitizer. Those two need gcc on Linux.
set -euo pipefail
case $1 in
    assertions) checks="" runtime="" ;;
    address) checks="-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all" runtime=asan ;;
    threads) checks=-fsanitize=thread runtime=tsan ;;
esac
python=$2
shift 2
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
git ls-files -z --cached --others --exclude-standard | xargs -0 cp --parents --no-dereference -t "$copy"
cd "$copy"

# setup.py finds the sources and adds the kernel's own flags after these.
CFLAGS="$checks -DKERNEL_ASSERTIONS -g -fno-omit-frame-pointer" LDFLAGS="$checks" "$python" setup.py --quiet build_ext --inplace
# If gcc fails, the build turns to zig, whose kernel would pass without being checked.
grep -q "the kernel assumed" ecs_physics/engine/kernel/_native*.so || { echo "gcc did not build the kernel" >&2; exit 1; }

export PYTHONPATH=$copy:$copy/tests/support
if [ "$runtime" ]; then
    # The interpreter is not built with the sanitizer, so it is loaded first. Python never frees all of its own memory.
    export LD_PRELOAD="$(gcc -print-file-name=lib$runtime.so) $(gcc -print-file-name=libstdc++.so)"
    export ASAN_OPTIONS=detect_leaks=0 TSAN_OPTIONS="halt_on_error=1 die_after_fork=0" PYTHONMALLOC=malloc
fi
"$python" -c "import ecs_physics, sys; sys.exit(not (ecs_physics.accelerated and '$copy' in ecs_physics.__file__))"
"$python" "$@"
