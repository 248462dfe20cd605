package scenario

import (
	"encoding/json"

	"example.com/fakebroker/history"
)

// verifiable turns the output of Kafka's VerifiableConsumer, or of a program
// that imitates it, into reports.
type verifiable struct {
	env *Env
	// singly is set once records are reported one by one, before their batch's summary.
	singly bool
}

type verifiableEvent struct {
	Name string `json:"name"`
	history.Partition
	Offset     int64 `json:"offset"`
	Partitions []struct {
		history.Partition
		MinOffset int64 `json:"minOffset"`
		MaxOffset int64 `json:"maxOffset"`
	} `json:"partitions"`
}

func (v *verifiable) read(line []byte) {
	var event verifiableEvent
	if line[0] != '{' || json.Unmarshal(line, &event) != nil {
		return
	}
	byTopic := map[string][]int32{}
	for _, p := range event.Partitions {
		byTopic[p.Topic] = append(byTopic[p.Topic], p.Index)
	}
	switch event.Name {
	case "partitions_assigned":
		v.env.Assigned(byTopic)
	case "partitions_revoked":
		v.env.Revoked(byTopic)
	case "record_data":
		v.singly = true
		v.env.instance.processed(event.Partition, event.Offset)
	case "records_consumed":
		for _, p := range event.Partitions {
			if v.singly || p.MinOffset < 0 || p.MaxOffset-p.MinOffset >= maxRecords {
				continue
			}
			for n := range p.MaxOffset - p.MinOffset + 1 {
				v.env.instance.processed(p.Partition, p.MinOffset+n)
			}
		}
	}
}
