# Sourced by the scripts beside it.
set -eu
root=$(dirname "$(dirname "$(readlink -f "$0")")")
cd "$root"
. scripts/build.sh
PATH=$venv/bin:$PATH
cores=$(nproc)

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

use_unpacked_cmocka() {
    libraries=$root/build/cmocka/usr/lib/x86_64-linux-gnu
    export CPATH="$root/build/cmocka/usr/include${CPATH:+:$CPATH}" CMAKE_LIBRARY_PATH="$libraries"
    export LD_LIBRARY_PATH="$libraries${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
}

# On Debian and Ubuntu it is unpacked under build/, which needs no root and changes no system file.
install_cmocka() {
    has_cmocka && return
    if [ ! -d build/cmocka/usr ] && command -v apt-get >/dev/null; then
        say "fetching CMocka into $root/build/cmocka"
        mkdir -p build/cmocka/lists/partial
        (
            cd build/cmocka
            apt() { apt-get -qq -o Dir::State::Lists="$PWD/lists" -o Dir::Cache="$PWD" -o APT::Sandbox::User="$(id -un)" "$@"; }
            apt update && apt download libcmocka0 libcmocka-dev &&
                for package in *.deb; do dpkg -x "$package" .; done
        ) >&2 || true
    fi
    use_unpacked_cmocka
    has_cmocka || die "CMocka is needed; install libcmocka-dev or libcmocka-devel"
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
