# Steps that run side by side. Each one's output is shown whole when it is waited for.

failed= running=
mkdir -p build/logs

end_tree() {
    for child in $(cat /proc/"$1"/task/*/children 2>/dev/null); do (end_tree "$child"); done
    kill "$1" 2>/dev/null || true
}
end_jobs() { for job in $running; do eval "pid=\$pid_$job"; [ -z "$pid" ] || end_tree "$pid"; done; }
trap end_jobs EXIT
trap 'exit 130' INT TERM HUP

# start NAME COMMAND...
start() {
    job=$1
    shift
    (
        trap "times >build/logs/$job.times" EXIT
        "$@"
    ) >"build/logs/$job" 2>&1 &
    eval "pid_$job=$!"
    running="$running $job"
}

# start_gently NAME COMMAND...: for a step with no deadline in it, which takes only idle time.
start_gently() {
    job=$1
    shift
    start "$job" gently "$@"
}

gently() {
    read -r self _ </proc/self/stat # $$ is the first shell's
    renice -n 19 -p "$self" >/dev/null 2>&1 || true
    "$@"
}

# finish NAME...: fails if any of them did, and adds those to $failed.
finish() {
    before=$failed
    for job; do
        eval "pid=\$pid_$job"
        outcome=FAILED
        wait "$pid" && outcome="user and system time $(tail -n 1 "build/logs/$job.times")" ||
            failed="$failed $job"
        eval "pid_$job="
        step "$job: $outcome"
        grep -v '^\[[0-9]*/[0-9]*\] ' "build/logs/$job" || true # but for the tools' progress
    done
    [ "$failed" = "$before" ]
}
