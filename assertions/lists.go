package assertions

import (
	"fmt"
	"slices"
	"strings"

	"example.com/fakebroker/history"
)

// words joins those that are not empty.
func words(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " ")
}

// labelled returns nothing unless the text is wanted and not empty.
func labelled(label, text string, wanted bool) string {
	if !wanted || text == "" {
		return ""
	}
	return words(label, text)
}

func inBrackets(text string) string {
	if text == "" {
		return ""
	}
	return "(" + text + ")"
}

func spaced[T ~string](name T) string { return strings.ReplaceAll(string(name), "-", " ") }

// list names the first few items, and counts the rest.
func list(items []string) string {
	const shown = 4
	if len(items) <= shown+1 {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:shown], ", "), len(items)-shown)
}

// listPartitions writes runs of partitions as "orders-0..3".
func listPartitions(partitions history.Partitions, none string) string {
	var items []string
	for _, topic := range partitions {
		indexes := slices.Sorted(slices.Values(topic.Indexes))
		for first, i := 0, 0; i < len(indexes); i++ {
			if i+1 < len(indexes) && indexes[i+1] == indexes[i]+1 {
				continue
			}
			item := history.Partition{Topic: topic.Topic, Index: indexes[first]}.String()
			if i > first {
				item += fmt.Sprintf("..%d", indexes[i])
			}
			items, first = append(items, item), i+1
		}
	}
	if len(items) == 0 {
		return none
	}
	return list(items)
}

func listData(data []history.PartitionData, focus history.Partition, word func(history.PartitionData) string) string {
	if i := slices.IndexFunc(data, func(p history.PartitionData) bool { return p.Partition == focus }); i >= 0 {
		data = data[i : i+1]
	}
	var items []string
	for _, p := range data {
		if item := word(p); item != "" {
			items = append(items, item)
		}
	}
	return list(items)
}

func atOffset(p history.PartitionData) string { return fmt.Sprintf("%s@%d", p.Partition, p.Offset) }
