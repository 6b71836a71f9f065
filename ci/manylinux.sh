# Sourced by ci/build-wheel. A manylinux_2_28 wheel runs wherever PyTorch's wheels do: it needs no
# more of glibc than 2.28 has, and so must be built against that glibc.

has_old_glibc() { getconf GNU_LIBC_VERSION | awk -F. '{ exit $2 > 28 }'; }

# Sets CC and CXX to conda-forge's GCC, which brings glibc 2.28 with it. Fails without micromamba.
use_manylinux_compilers() {
    has_old_glibc && return
    compilers=$root/build/manylinux
    if [ ! -f "$compilers/ready" ]; then
        command -v micromamba >/dev/null || return
        say "fetching compilers for glibc 2.28 into $compilers"
        micromamba create --quiet --yes --prefix "$compilers" --override-channels --channel conda-forge \
            gxx_impl_linux-64=12 sysroot_linux-64=2.28 >&2 || return
        # This GCC would put its own folder on the search path of all that it links.
        sed -i 's|%{!static:-rpath [^}]*}||' "$compilers"/lib/gcc/*/*/specs || return
        touch "$compilers/ready"
    fi
    export CC="$compilers/bin/x86_64-conda-linux-gnu-gcc" CXX="$compilers/bin/x86_64-conda-linux-gnu-g++"
}

# Gives the wheel its tag, and fails if any file in it needs a newer system. The CUDA libraries are
# left out of the check: a session decides whether each is NVIDIA's or the wheel's own.
tag_as_manylinux() {
    auditwheel repair --plat manylinux_2_28_x86_64 --only-plat --wheel-dir dist \
        --exclude libcuda.so.1 --exclude 'libcudart.so.*' --exclude 'libvramlab_*driver.so' "$1" &&
        rm "$1"
}
