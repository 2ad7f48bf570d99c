# shellcheck shell=bash disable=SC2154 # `run` is set by local/stack
# Records processes in $run/pids. A pid is used again after its process ends, so each is kept with its time of birth.

# Prints nothing for a process that has ended.
birth_of() {
    local stat fields
    if [ -r /proc/self/stat ]; then
        stat=$(cat "/proc/$1/stat" 2>/dev/null) || return 0
        read -ra fields <<<"${stat##*) }"
        [ "${fields[0]}" = Z ] || echo "$(cat /proc/sys/kernel/random/boot_id 2>/dev/null)/${fields[19]}"
    else
        LC_ALL=C TZ=UTC ps -o lstart= -p "$1" | tr -d ' ' || true
    fi
}

record() {
    echo "$2 $(birth_of "$2")" >"$run/pids/$1"
}

pid_of() {
    cut -d ' ' -f 1 "$run/pids/$1"
}

is_running() {
    local pid birth
    [ -f "$run/pids/$1" ] && read -r pid birth <"$run/pids/$1" && [ -n "$birth" ] && [ "$(birth_of "$pid")" = "$birth" ]
}

# stop SIGNAL NAME...: signals those that still run, and kills any that has not ended after half a minute.
stop() {
    local signal=$1 name deadline=$((SECONDS + 30))
    shift
    for name; do
        if is_running "$name"; then
            echo "Stopping $name"
            kill "-$signal" "$(pid_of "$name")" || true
        fi
    done
    for name; do
        while is_running "$name"; do
            ((SECONDS < deadline)) || kill -KILL -- "-$(pid_of "$name")" || fail "$name, process $(pid_of "$name"), cannot be stopped."
            sleep 0.1
        done
        rm -f "$run/pids/$name"
    done
}
