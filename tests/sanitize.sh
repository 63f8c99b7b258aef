#!/usr/bin/env bash
# Runs the tests on a copy of the tree whose kernel is built under AddressSanitizer and UBSan. It needs gcc on Linux.
# With `--threads` first, it runs the tests of batches under ThreadSanitizer instead.
# The next argument is the Python to use. Any others go to pytest, in place of `-n auto`.
set -euo pipefail
checks="-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all" runtime=asan tests=(-n auto)
if [ "$1" = --threads ]; then
    checks=-fsanitize=thread runtime=tsan tests=(tests/arrays)
    shift
fi
python=$1
shift
[ $# -gt 0 ] || set -- "${tests[@]}"
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
git ls-files -z --cached --others --exclude-standard | xargs -0 cp --parents --no-dereference -t "$copy"
cd "$copy"

# setup.py finds the sources and adds the kernel's own flags after these.
CFLAGS="$checks -g -fno-omit-frame-pointer" LDFLAGS="$checks" "$python" setup.py --quiet build_ext --inplace
# If gcc fails, the build turns to zig, whose kernel would pass without being checked.
grep -q "__${runtime}_init" ecs_physics/engine/kernel/_native*.so || { echo "gcc did not build the kernel" >&2; exit 1; }

# The interpreter is not built with the sanitizer, so it is loaded first. Python never frees all of its own memory.
export LD_PRELOAD="$(gcc -print-file-name=lib$runtime.so) $(gcc -print-file-name=libstdc++.so)"
export ASAN_OPTIONS=detect_leaks=0 TSAN_OPTIONS="halt_on_error=1 die_after_fork=0" PYTHONMALLOC=malloc PYTHONPATH=$copy
"$python" -c "import ecs_physics, sys; sys.exit(not (ecs_physics.accelerated and '$copy' in ecs_physics.__file__))"
# The sanitizer holds freed memory back, and the tests of installing build kernels of their own.
"$python" -m pytest -q -p no:cacheprovider --capture=sys --ignore tests/test_memory.py --ignore tests/test_install.py "$@"
