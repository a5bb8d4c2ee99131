#!/bin/sh
# A PostgreSQL server of its own in ./database, with no TCP port. It runs as nobody, since it
# refuses to run as root.
# usage: database.sh create|query
set -e
PATH=$(printf %s: /usr/lib/postgresql/*/bin)$PATH
export PGDATA="$PWD/database" PGHOST="$PWD/database" PGDATABASE=postgres
if [ "$(id -u)" = 0 ]; then
	install -d -o nobody -m 700 "$PGDATA"
	exec setpriv --reuid nobody --regid nogroup --clear-groups sh -s "$1" <"$0"
fi

if [ "$1" = create ]; then
	[ ! -e "$PGDATA/PG_VERSION" ] || exit 0
	initdb --no-sync --no-locale >/dev/null
	query='create table items as select i, repeat(i::text, 100)::bytea as body
		from generate_series(1, 80000) i; vacuum analyze items'
else
	query='select get_byte(sha512(body), 0) as bucket, count(distinct md5(body)) from items group by 1'
fi
postgres -k "$PGHOST" -c listen_addresses= -c fsync=off -c jit=off -c max_parallel_workers=1 \
	-c parallel_setup_cost=0 -c parallel_tuple_cost=0 -c work_mem=256MB </dev/null 2>/dev/null &
server=$!
trap 'kill $server; wait $server' EXIT
until pg_isready -q </dev/null; do
	kill -0 $server
	sleep 0.01
done
echo "$query" | psql -qX -v ON_ERROR_STOP=1 >/dev/null
