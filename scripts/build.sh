# Sourced by the checkout's scripts, with $root set. All that it installs goes under build/, and all
# that it says goes to stderr.

venv=$root/build/venv
python=$venv/bin/python

say() { printf 'vramlab: %s\n' "$*" >&2; }
die() { say "$*"; exit 2; }

make_venv() {
    [ -x "$python" ] && return
    base=${VRAMLAB_PYTHON:-python3}
    "$base" -c 'import sys; sys.exit(sys.version_info < (3, 10))' 2>/dev/null ||
        die "Python 3.10 or later is needed; put it on the PATH as python3, or set VRAMLAB_PYTHON"
    say "making a Python environment in $venv"
    # Debian leaves ensurepip out of python3; the interpreter's own pip can then fill ours.
    "$base" -m venv --clear "$venv" >/dev/null 2>&1 || "$base" -m venv --clear --without-pip "$venv" >&2 ||
        die "cannot make a Python environment; install python3-venv"
}

pip_install() {
    say "installing $*"
    if "$python" -m pip --version >/dev/null 2>&1; then
        "$python" -m pip install --quiet --no-compile --disable-pip-version-check "$@" >&2
    else
        "${VRAMLAB_PYTHON:-python3}" -m pip --python "$python" install --quiet "$@" >&2
    fi || die "pip could not install $*; check the network, or install python3-pip"
}

has_recent_cmake() {
    cmake --version 2>/dev/null | awk -F'[ .]' 'NR == 1 { ok = $3 > 3 || ($3 == 3 && $4 >= 22) } END { exit !ok }'
}

install_build_tools() {
    command -v "${CC:-cc}" >/dev/null && command -v "${CXX:-c++}" >/dev/null ||
        die "C and C++ compilers are needed; install build-essential, or set CC and CXX"
    make_venv
    "$python" -c 'import tomllib' 2>/dev/null || pip_install tomli
    has_recent_cmake || pip_install cmake
    command -v ninja >/dev/null || pip_install ninja
    if [ -z "$("$python" "$root/scripts/cuda_headers.py")" ]; then
        say "there is no CUDA 13 toolkit, so NVIDIA's headers come from its Python packages"
        pip_install -r "$root/scripts/requirements-headers.txt"
    fi
    for part in nvml:nvml.h cupti:cupti_version.h nvtx:nvtx3/nvToolsExt.h; do
        [ -n "$("$python" "$root/scripts/cuda_headers.py" "${part#*:}")" ] ||
            pip_install "$(grep "${part%:*}" "$root/scripts/requirements-headers.txt")"
    done
}

# Configures and builds a CMake preset. Callers that start together take turns.
build_preset() (
    mkdir -p "$root/build/$1"
    cd "$root"
    PATH=$venv/bin:$PATH
    exec 9>"build/$1/lock"
    flock 9 2>/dev/null || true
    is_stale "$1" || exit 0
    touch "build/$1/started" # a file that changes during the build is newer than this
    log=$root/build/$1/build.log
    say "building, which takes a few minutes the first time; the log is $log"
    # A checkout that was moved or copied has a cache that points elsewhere.
    grep -qsF "=$root/build/$1" "build/$1/CMakeCache.txt" || rm -f "build/$1/CMakeCache.txt"
    if ! {
        (flock 8 2>/dev/null || true; install_build_tools) 8>build/lock &&
            cmake --preset "$1" -DPython_EXECUTABLE="$python" --log-level=WARNING &&
            cmake --build "build/$1"
    } >"$log" 2>&1; then
        grep -v '^\[[0-9]*/[0-9]*\] ' "$log" | tail -n 60 >&2
        die "the build failed; the whole log is $log"
    fi
    mv "build/$1/started" "build/$1/built"
) </dev/null

is_stale() {
    [ ! -x "$python" ] || [ ! -f "$root/build/$1/built" ] || [ -n "$(
        find "$root/CMakeLists.txt" "$root/CMakePresets.json" "$root/cmake" "$root/harness" \
            "$root/allocators" "$root/profiler" "$root/fixtures" "$root/examples" "$root/third_party" \
            \( -path "$root/harness/python" -o -name __pycache__ \) -prune -o \
            -type f -newer "$root/build/$1/built" \( ! -name '*.py' -o -name 'generate*.py' \) -print -quit
    )" ]
}

build_if_stale() {
    if is_stale "$1"; then build_preset "$1"; fi
}
