"""What the dispatcher adds to a call of an adapter that does nothing."""

from benchmarking import PROGRAMS, VRAMLAB, output

from vramlab.machine.backend import choose_backend, find_runtime


def main() -> None:
    backend = choose_backend("auto")
    # Only the simulator needs vramlab around the program.
    launcher = (
        [VRAMLAB, "run", "--"] if backend.simulated else ["env", f"LD_PRELOAD={find_runtime()}"]
    )
    times = output(
        *launcher, str(PROGRAMS / "dispatcher_overhead"), str(PROGRAMS / "libidle_adapter.so")
    )
    print(f"One allocation or free through an idle adapter, on {backend} (best of 25)")
    for place, (by_hand, *dispatched) in (("host", times[:3]), ("device", times[3:])):
        print(f"  {place + ', by hand':<40}{by_hand:>8.1f} ns")
        for name, each in zip(("the process's", "a created"), dispatched, strict=True):
            label = f"{place}, {name} dispatcher"
            print(f"  {label:<40}{each:>8.1f} ns{each / by_hand:>8.2f}x{each - by_hand:>+8.1f} ns")


if __name__ == "__main__":
    main()
