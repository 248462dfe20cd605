#!/bin/bash
# Runs a real Apache Kafka on loopback. Needs Java 17 and Maven.
#
#   kafka.sh classpath                  fetch the jars once; print the class path
#   kafka.sh start DIR [-p PORT] [-n NODES] [KEY=VALUE...]
#                                       start a new cluster; print its bootstrap address
#   kafka.sh stop DIR                   stop every node and delete its data
#   kafka.sh kill DIR NODE              crash one node, keeping its data
#   kafka.sh restart DIR NODE           start that node again
#   kafka.sh tool NAME [ARG...]         run consumer-groups, topics, configs,
#                                       verifiable-consumer, or any main class
#
# DIR holds the settings, logs and pids. Nodes are numbered from 0. Node i listens
# on PORT+i (PORT is 19092 by default) and its controller on PORT+NODES+i. With
# three nodes, everything is replicated three times and one node may be down.
# KEY=VALUE are broker settings; they override the ones in write_settings.
set -euo pipefail

version=4.4.0
here=$(cd "$(dirname "$0")" && pwd)
jars=${XDG_CACHE_HOME:-$HOME/.cache}/fakebroker/kafka-$version
jvm=(java -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData -Xms32m -Xmx512m
	-Djava.net.preferIPv4Stack=true -cp "$jars/*")

die() {
	echo "kafka.sh: $*" >&2
	exit 1
}

usage() {
	sed -n '2,/^set /s/^# \?//p' "$0" >&2
	exit 2
}

fetch() (
	mkdir -p "$(dirname "$jars")"
	exec 9>"$jars.lock"
	flock 9
	[ -d "$jars" ] && exit
	rm -rf "$jars.part"
	mvn -q -B -f "$here/pom.xml" -Dkafka.version=$version \
		dependency:copy-dependencies -DincludeScope=runtime -DoutputDirectory="$jars.part" >&2
	rm -f "$jars.part"/log4j-slf4j* # slf4j-simple is the one logger
	mv "$jars.part" "$jars"
)

write_settings() {
	local node=$1 voters="" i
	for ((i = 0; i < nodes; i++)); do
		voters+="${voters:+,}$i@127.0.0.1:$((port + nodes + i))"
	done
	local replicas=$((nodes < 3 ? nodes : 3))
	cat <<-EOF
		process.roles=broker,controller
		node.id=$node
		controller.quorum.voters=$voters
		controller.listener.names=CONTROLLER
		listeners=PLAINTEXT://127.0.0.1:$((port + node)),CONTROLLER://127.0.0.1:$((port + nodes + node))
		advertised.listeners=PLAINTEXT://127.0.0.1:$((port + node))
		log.dirs=$dir/data/$node
		default.replication.factor=$replicas
		offsets.topic.replication.factor=$replicas
		offsets.topic.num.partitions=3
		transaction.state.log.replication.factor=$replicas
		transaction.state.log.min.isr=1
		transaction.state.log.num.partitions=3
		share.coordinator.state.topic.replication.factor=$replicas
		share.coordinator.state.topic.min.isr=1
		log.cleaner.dedupe.buffer.size=2097152
		log.index.size.max.bytes=65536
		log.segment.delete.delay.ms=1000
		num.network.threads=2
		num.io.threads=4
		background.threads=2
	EOF
	printf '%s\n' "${settings[@]}"
}

running() {
	local pid
	pid=$(cat "$dir/$1.pid" 2>/dev/null) && grep -qsF "$dir/$1.properties" "/proc/$pid/cmdline"
}

launch() {
	nohup "${jvm[@]}" -Dorg.slf4j.simpleLogger.showDateTime=true \
		kafka.Kafka "$dir/$1.properties" >"$dir/$1.log" 2>&1 </dev/null &
	echo $! >"$dir/$1.pid"
}

await() {
	local deadline=$((SECONDS + 300))
	until grep -qs "Kafka Server started" "$dir/$1.log"; do
		if ! kill -0 "$(cat "$dir/$1.pid")" 2>/dev/null || ((SECONDS > deadline)); then
			tail -n 20 "$dir/$1.log" >&2
			die "node $1 did not start; its log is $dir/$1.log"
		fi
		sleep 0.2
	done
}

crash() {
	running "$1" && kill -KILL "$(cat "$dir/$1.pid")"
	while running "$1"; do sleep 0.05; done
	rm -f "$dir/$1.pid"
}

stop() {
	local file
	for file in "$dir"/*.pid; do
		[ -e "$file" ] && crash "$(basename "$file" .pid)"
	done
	[ -L "$dir/data" ] && rm -rf "$(readlink "$dir/data")" "$dir/data"
	return 0
}

start() {
	port=19092 nodes=1 settings=()
	while (($#)); do
		case $1 in
		-p) port=$2 && shift ;;
		-n) nodes=$2 && shift ;;
		*=*) settings+=("$1") ;;
		*) usage ;;
		esac
		shift
	done
	running 0 && die "a cluster already runs in $dir; stop it first"
	fetch
	stop
	trap stop EXIT
	local parent=/dev/shm node
	[ -w $parent ] || parent=$dir
	ln -s "$(mktemp -d "$parent/kafka-data.XXXXXX")" "$dir/data"
	for ((node = 0; node < nodes; node++)); do
		write_settings $node >"$dir/$node.properties"
		"${jvm[@]}" kafka.tools.StorageTool format --cluster-id ZmFrZWJyb2tlci1rYWZrYQ \
			--config "$dir/$node.properties" >"$dir/format.log" 2>&1 || die "$(cat "$dir/format.log")"
		launch $node
	done
	for ((node = 0; node < nodes; node++)); do await $node; done
	trap - EXIT
	echo "127.0.0.1:$port"
}

tool() {
	local class=$1
	shift
	case $class in
	consumer-groups) class=org.apache.kafka.tools.consumer.group.ConsumerGroupCommand ;;
	topics) class=org.apache.kafka.tools.TopicCommand ;;
	configs) class=kafka.admin.ConfigCommand ;;
	verifiable-consumer) class=org.apache.kafka.tools.VerifiableConsumer ;;
	esac
	fetch
	exec "${jvm[@]}" -Dorg.slf4j.simpleLogger.defaultLogLevel="${KAFKA_LOG_LEVEL:-warn}" "$class" "$@"
}

case ${1:-}:$# in
classpath:1) fetch && echo "$jars/*" ;;
tool:1 | start:1) usage ;;
tool:*) tool "${@:2}" ;;
start:* | stop:2 | kill:3 | restart:3)
	mkdir -p "$2"
	dir=$(cd "$2" && pwd)
	case $1 in
	start) start "${@:3}" ;;
	stop) stop ;;
	kill) crash "$3" ;;
	restart) crash "$3" && launch "$3" && await "$3" ;;
	esac
	;;
*) usage ;;
esac
