# Running the tests while their lines are counted, and holding the counts to a floor.

least_percent=90
report=$root/build/coverage/report

# Arguments go to pytest.
run_counted_tests() (
    rm -rf "$report"
    mkdir -p "$report" && find build/coverage -name '*.gcda' -delete &&
        "$python" ci/python_lines.py prepare "$report" || exit
    export VRAMLAB_BUILD="$root/build/coverage" PYTHONPYCACHEPREFIX="$report/bytecode"
    status=0
    run_c_tests coverage || status=1
    # One more than there are cores, since some tests wait for a deadline.
    "$python" -m pytest -q -n $((cores + 1)) --dist worksteal --junitxml build/pytest.xml "$@" ||
        status=1
    exit $status
)

# Arguments go to gcovr. Tests, fixtures and what is generated do not count.
report_coverage() {
    status=0
    "$python" ci/python_lines.py collect "$report"
    coverage lcov --quiet --data-file "$report/data" -o "$report/python.info"
    coverage report --data-file "$report/data" --skip-covered --precision 1 \
        --fail-under $least_percent || status=1

    gcovr build/coverage -j "$cores" --filter '(harness|allocators|profiler)/' \
        --exclude '.*/(tests|fuzz)/' --gcov-exclude-directories '.*/(fixtures|tests|fuzz)(/|$)' \
        --merge-mode-functions=merge-use-line-min --gcov-ignore-parse-errors=all \
        --lcov "$report/c.info" --print-summary --fail-under-line $least_percent "$@" || status=1
    [ $status = 0 ] || die "line coverage must be $least_percent% for C and for Python; ci/coverage shows the gaps"
}
