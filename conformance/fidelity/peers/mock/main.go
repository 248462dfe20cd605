// Mock runs librdkafka's mock cluster in a process of its own, since some
// requests make it abort. It prints its bootstrap addresses, then answers each
// line of standard input with "done":
//
//	set NAME VALUE         one of the three broker settings that it has
//	topic NAME PARTITIONS  create a topic
//	move GROUP BROKER      change a group's coordinator
package main

/*
// confluent-kafka-go links librdkafka, but does not wrap these functions.
#include <stddef.h>
#include <stdint.h>
void *rd_kafka_new(int type, void *conf, char *errstr, size_t size);
void *rd_kafka_mock_cluster_new(void *rk, int brokers);
const char *rd_kafka_mock_cluster_bootstraps(const void *cluster);
int rd_kafka_mock_topic_create(void *cluster, const char *topic, int partitions, int replicas);
int rd_kafka_mock_coordinator_set(void *cluster, const char *kind, const char *key, int32_t broker);
void rd_kafka_mock_group_initial_rebalance_delay_ms(void *cluster, int32_t ms);
void rd_kafka_mock_set_group_consumer_session_timeout_ms(void *cluster, int ms);
void rd_kafka_mock_set_group_consumer_heartbeat_interval_ms(void *cluster, int ms);
*/
import "C"

import (
	"flag"
	"fmt"
	"log"

	_ "github.com/confluentinc/confluent-kafka-go/v2/kafka"
)

func main() {
	brokers := flag.Int("brokers", 1, "the number of brokers")
	flag.Parse()
	const producer = 0
	cluster := C.rd_kafka_mock_cluster_new(C.rd_kafka_new(producer, nil, nil, 0), C.int(*brokers))
	fmt.Println(C.GoString(C.rd_kafka_mock_cluster_bootstraps(cluster)))

	var command, name string
	var number int
	for {
		if _, err := fmt.Scanln(&command, &name, &number); err != nil {
			return
		}
		var code C.int
		switch {
		case command == "topic":
			code = C.rd_kafka_mock_topic_create(cluster, C.CString(name), C.int(number), 1)
		case command == "move":
			code = C.rd_kafka_mock_coordinator_set(cluster, C.CString("group"), C.CString(name), C.int32_t(number))
		case name == "group.initial.rebalance.delay.ms":
			C.rd_kafka_mock_group_initial_rebalance_delay_ms(cluster, C.int32_t(number))
		case name == "group.consumer.session.timeout.ms":
			C.rd_kafka_mock_set_group_consumer_session_timeout_ms(cluster, C.int(number))
		case name == "group.consumer.heartbeat.interval.ms":
			C.rd_kafka_mock_set_group_consumer_heartbeat_interval_ms(cluster, C.int(number))
		}
		if code != 0 {
			log.Fatalf("%s %s: error %d", command, name, code)
		}
		fmt.Println("done")
	}
}
