package history_test

import (
	"fmt"
	"log"
	"strings"

	"example.com/fakebroker/history"
)

func ExampleRead() {
	// The process that wrote this was killed before the closing line.
	const saved = `{"format":"fakebroker-history","version":1,"start":"2000-01-01T00:00:00Z"}
{"seq":1,"at":1000000,"client":"worker","group":"billing","act":{"kind":"started","topics":["orders"]}}
{"seq":2,"at":250000000,"client":"worker","act":{"kind":"crashed"}}
`
	h, err := history.Read(strings.NewReader(saved))
	if err != nil {
		log.Fatal(err)
	}
	for _, e := range h.Events {
		if e.Act != nil {
			fmt.Println(e.At, e.Client, e.Act.Kind)
		}
	}
	fmt.Println(h.Incomplete)
	// Output:
	// 1ms worker started
	// 250ms worker crashed
	// the file was cut off before its closing line
}
