# shellcheck shell=bash disable=SC2154 # `run` is set by local/stack
# The deployment as the containers of compose.yaml.

# Named for the checkout, so that `make down` in one never stops another's.
project=tenon-$(printf %s "$run" | cksum | cut -d ' ' -f 1)

compose() {
    docker compose --project-name "$project" --file local/compose.yaml "$@"
}

start_all() {
    # Docker would create the mounted folder as root's.
    mkdir -p build
    if [ "${TENON_NATIVE:-0}" != 0 ] && ! compose run --rm --no-deps create bin/tenon --version >/dev/null; then
        echo "The native executable does not run in the container, so the JVM is used."
        export TENON_NATIVE=0
    fi
    compose up --detach --wait || { compose logs --tail 15 >&2 && return 1; }
}

stop_all() {
    mkdir -p "$run/logs"
    compose logs --no-color >"$run/logs/compose.log" || true
    compose down --volumes
}

follow_logs() {
    compose logs --follow --tail 20
}

read_results() {
    # Only through a terminal does Ctrl-C reach the consumer.
    local terminal=-T
    if [ -t 0 ] && [ -t 1 ]; then terminal=''; fi
    compose exec $terminal kafka /opt/kafka/bin/kafka-console-consumer.sh --bootstrap-server kafka:9092 \
        --topic results --partition 0 "$@"
}

psql_command() {
    echo "docker compose -p $project exec postgres psql -U shop"
}
