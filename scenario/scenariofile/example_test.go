package scenariofile_test

import (
	"fmt"
	"log"

	"example.com/fakebroker/scenario/scenariofile"
)

func ExampleParse() {
	s, err := scenariofile.Parse("crash.yaml", []byte(`
version: 1
topics: [{name: orders, partitions: 2}]
clients: [a, b]
steps:
  - start: all
  - await: stable
  - crash: a
`))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(s)
	// Output:
	// topic orders partitions 2
	// client a
	// client b
	//  1. start all
	//  2. await stable
	//  3. crash a
}
