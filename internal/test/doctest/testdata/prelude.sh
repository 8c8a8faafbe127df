# This comes before each sh block of the manual.
set -e -o pipefail

# The shell stays until its command has tidied up, and has that command's status.
trap exit TERM
# The test ends a block, with all that it started, by closing descriptor 3. So does its death.
(read -r <&3 || kill 0) &
disown

# Where a command has an address by default, it gets the page's.
skitter() {
  case "$*" in
  serve*) command skitter serve --addr "127.0.0.1:$SERVER_PORT" "${@:2}" ;;
  deploy*) command skitter deploy --server "http://127.0.0.1:$SERVER_PORT" "${@:2}" ;;
  demo*--serve*) command skitter demo --addr "127.0.0.1:$SHOP_PORT" "${@:2}" ;;
  *) command skitter "$@" ;;
  esac
}
redis-server() { command redis-server --bind 127.0.0.1 --port "$REDIS_PORT" "$@"; }

# Left to themselves, these two exit 0 when the server answers with an error.
redis-cli() { command redis-cli -e -p "$REDIS_PORT" "$@"; }
curl() { command curl --disable --fail-with-body --no-progress-meter --noproxy '*' "$@"; }

# go run builds in the checkout, and its program writes in the page's folder.
go() { HERE=$PWD command go -C "$CHECKOUT" "$1" -exec "bash -c 'cd \"\$HERE\"; exec \"\$@\"' -" "${@:2}"; }
