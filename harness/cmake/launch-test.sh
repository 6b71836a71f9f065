# launch-test.sh VRAMLAB run|sweep --backend NAME [OPTION]... -- PROGRAM [ARGUMENT]...
#
# Listing a program's tests exercises nothing, so that is done with no faults. It is still done
# under vramlab, without which the program may have no libcuda.so.1 to load.
vramlab=$1 backend=$4
for word; do
    case $word in --gtest_list_tests | --list-tests | --list-test-names-only | --list-reporters)
        while [ "$1" != -- ]; do shift; done
        { said=$("$vramlab" run --no-settings --backend "$backend" --allow-unexercised "$@" 2>&1 >&3); } 3>&1 && exit
        printf '%s\n' "$said" >&2
        exit 1
    esac
done
exec "$@"
