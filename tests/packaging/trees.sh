# shellcheck shell=bash disable=SC2154 # the caller sets $trees
# Creates minimal Debian root file systems in the directory $trees, and runs servers in them.

fail() {
  echo "Failed: $*" >&2
  exit 1
}

# create_tree NAME
create_tree() {
  if [[ ! -d $trees/bare ]]; then
    rm -rf --one-file-system "$trees/incomplete"
    mkdir -p "$trees"
    debootstrap --variant=minbase bookworm "$trees/incomplete" >/dev/null
    mv "$trees/incomplete" "$trees/bare"
  fi
  rm -rf --one-file-system "${trees:?}/$1"
  cp -a "$trees/bare" "$trees/$1"

  # Adds the security repository, as Debian's installer does. It has the current Firefox and Chromium.
  sed -i -E 'p; s|/? bookworm |-security bookworm-security |' "$trees/$1/etc/apt/sources.list"

  # A tree shares this machine's network. So it needs the same resolver, and its packages must not start services.
  cp /etc/hosts /etc/resolv.conf "$trees/$1/etc"
  [[ -z ${NODE_EXTRA_CA_CERTS:-} ]] || install -D "$NODE_EXTRA_CA_CERTS" "$trees/$1/etc/extra-authorities.crt"
  printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$trees/$1/usr/sbin/policy-rc.d"
}

# exec_in_tree TREE COMMAND...
# Uses pivot_root, because the tests cannot create namespaces in a chroot. The mounts are private, and end with the command.
exec_in_tree() {
  # shellcheck disable=SC2016
  exec unshare --mount --propagation private bash -ec '
    mount --bind "$0" "$0"
    cd "$0"
    for directory in dev proc sys; do mount --rbind "/$directory" "$directory"; done
    pivot_root . mnt
    umount --lazy /mnt
    exec "$@"' "$trees/$1" \
    /usr/bin/env -i HOME=/root LANG=C.UTF-8 PATH=/usr/local/bin:/usr/bin:/usr/sbin DEBIAN_FRONTEND=noninteractive \
    ${NODE_EXTRA_CA_CERTS:+NODE_EXTRA_CA_CERTS=/etc/extra-authorities.crt} "${@:2}"
}

run_in_tree() { (exec_in_tree "$@"); }

# start_server TREE COMMAND...; sets $server and $port
start_server() {
  local line output
  exec {output}< <(exec_in_tree "$@")
  server=$!
  trap 'kill "$server" 2>/dev/null' EXIT
  read -r -u "$output" line || fail "${*:2} exited before it printed its URL"
  [[ $line =~ http://127.0.0.1:([0-9]+)/ ]] || fail "${*:2} printed no URL; its first line is: $line"
  port=${BASH_REMATCH[1]}
}

stop_server() {
  trap - EXIT
  kill "$server"
  wait "$server" || fail "the server exited with status $?"
}

# send_request PATH [CURL FLAGS]
send_request() { curl --silent --show-error --fail --location --noproxy '*' "http://127.0.0.1:$port/$1" "${@:2}"; }

# Exercises the embedded pages, the simulation, the store and the image libraries.
check_server() {
  [[ $(send_request '') == *'<html'* ]] || fail "the page is missing"
  send_request api/rooms/first/commands --json '{"type":"splash","x":100,"y":100}' >/dev/null
  [[ $(send_request rooms/first/log) == *splash* ]] || fail "the splash was not recorded"
  [[ $(send_request rooms/first/frame.png --output /dev/null --write-out '%{content_type}') == image/png ]] ||
    fail "frame.png is not image/png"
}

# check_serve_command TREE COMMAND...
check_serve_command() {
  start_server "$@" --port 0
  check_server
  stop_server
}
