package assertions_test

import (
	"fmt"

	"example.com/fakebroker/assertions"
	"example.com/fakebroker/history"
)

func ExampleCheck() {
	fewOwners := assertions.Check{Name: "at-most-two-owners", Judge: func(q *assertions.Inquiry) {
		for _, group := range q.Timeline().Groups {
			for _, p := range group.Partitions {
				if len(p.Owners) > 2 {
					q.Fail(assertions.Finding{Group: group.Name, Partition: p.Partition, Summary: "It changed hands too often."})
				} else if len(p.Owners) > 0 {
					q.Pass()
				}
			}
		}
	}}

	for _, violation := range assertions.Run(passedBackAndForth(), fewOwners).Violations() {
		fmt.Println(violation.Kind, violation.Partition, violation.Summary)
	}
	// Output: at-most-two-owners t-0 It changed hands too often.
}

func ExampleRun() {
	result := assertions.Run(&history.History{}, assertions.Defaults()...)
	fmt.Println(result.Verdict, result.Reasons)
	// Output: inconclusive [no client joined a group, so there was nothing to judge]
}

// passedBackAndForth stands for Broker.History.
func passedBackAndForth() *history.History {
	s := newStory("range", 1)
	a, b := s.start("a"), s.start("b")
	s.round(a.gets(0), b.gets())
	s.round(a.gets(), b.gets(0))
	s.round(a.gets(0), b.gets())
	return s.history()
}
