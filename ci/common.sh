# Sourced by the scripts beside it.
set -eu
root=$(dirname "$(dirname "$(readlink -f "$0")")")
cd "$root"
. scripts/build.sh
PATH=$venv/bin:$PATH
cores=$(nproc)
unset PYTHONDONTWRITEBYTECODE # the tools are installed uncompiled, and start many times

step() { printf '\n== %s\n' "$*"; }

# Installs a requirements file, unless it is as it was last time.
install_requirements() {
    make_venv
    cmp -s "$1" "$venv/${1##*/}" && return
    pip_install -r "$1"
    cp "$1" "$venv/"
}

has_cmocka() {
    printf '#include <stdarg.h>\n#include <stddef.h>\n#include <setjmp.h>\n#include <cmocka.h>\n' |
        "${CC:-cc}" -fsyntax-only -x c - 2>/dev/null
}

local_apt() { apt-get -qq -o Dir::State::Lists="$root/build/apt/lists" -o Dir::Cache="$root/build/apt" -o APT::Sandbox::User="$(id -un)" "$@"; }

# unpack NAME PACKAGE...: on Debian and Ubuntu, puts packages under build/NAME and on the search
# paths. That needs no root, and changes no system file.
unpack() {
    folder=$root/build/$1
    shift
    if [ ! -d "$folder/usr" ] && command -v apt-get >/dev/null; then
        say "fetching $* into $folder"
        mkdir -p "$folder" build/apt/lists/partial
        (
            cd "$folder"
            local_apt update && local_apt download "$@" && for package in *.deb; do dpkg -x "$package" .; done
        ) >&2 || true
    fi
    libraries=$folder/usr/lib/x86_64-linux-gnu
    export PATH="$PATH:$folder/usr/bin" CPATH="$folder/usr/include${CPATH:+:$CPATH}"
    export CMAKE_PREFIX_PATH="$folder/usr${CMAKE_PREFIX_PATH:+:$CMAKE_PREFIX_PATH}"
    export LD_LIBRARY_PATH="$libraries${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
}

install_cmocka() {
    has_cmocka || unpack cmocka libcmocka0 libcmocka-dev
    has_cmocka || die "CMocka is needed; install libcmocka-dev or libcmocka-devel"
}

has_googletest() { echo '#include <gtest/gtest.h>' | "${CXX:-c++}" -E -x c++ - >/dev/null 2>&1; }

install_googletest() {
    has_googletest || unpack googletest libgtest-dev
    has_googletest || die "GoogleTest is needed; install libgtest-dev or gtest-devel"
}

prepare() {
    install_requirements ci/requirements.txt
    install_cmocka
    # A build from before CMocka was there has no C tests.
    grep -ls 'CMOCKA_LIBRARY-NOTFOUND' build/*/CMakeCache.txt | while read -r cache; do rm -f "${cache%/*}/built"; done
}

run_c_tests() {
    build_if_stale "$1"
    # Older sanitizer runtimes cannot cope with the wider address randomisation of newer kernels.
    no_randomisation=$(setarch -R true 2>/dev/null && echo "setarch -R" || true)
    $no_randomisation ctest --test-dir "build/$1" --output-on-failure --no-tests=error -j "$cores"
}
