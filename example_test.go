package fakebroker_test

import (
	"context"
	"fmt"
	"log"

	"example.com/fakebroker"
)

func ExampleNew() {
	cluster, err := fakebroker.New(fakebroker.Topic("payments", 2))
	if err != nil {
		log.Fatal(err)
	}
	defer cluster.Close()

	placed, _ := cluster.Produce(context.Background(), "payments", fakebroker.Values("a", "b", "c")...)
	for _, r := range placed {
		fmt.Printf("%s is at payments-%d, offset %d\n", r.Value, r.Partition, r.Offset)
	}
	// Output:
	// a is at payments-0, offset 0
	// b is at payments-1, offset 0
	// c is at payments-0, offset 1
}
