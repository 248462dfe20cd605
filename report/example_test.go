package report_test

import (
	"log"
	"os"
	"time"

	"example.com/fakebroker/assertions"
	"example.com/fakebroker/history"
	"example.com/fakebroker/report"
)

func ExampleHTML() {
	h, err := history.ReadFile("billing.jsonl")
	if err != nil {
		log.Fatal(err)
	}
	if err := report.HTML(os.Stdout, "billing", assertions.Run(h, assertions.Defaults()...)); err != nil {
		log.Fatal(err)
	}
}

func ExampleSuite_JUnit() {
	suite := report.Suite{Name: "billing", Duration: 3 * time.Second, Cases: []report.Case{
		{Name: "clean-run", Status: report.Passed, Duration: time.Second},
		{Name: "lost-commit", Status: report.Inconclusive, Reason: "it never committed", Duration: 2 * time.Second},
	}}
	if err := suite.JUnit(os.Stdout); err != nil {
		log.Fatal(err)
	}
	// Output:
	// <?xml version="1.0" encoding="UTF-8"?>
	// <testsuites name="billing" tests="2" failures="0" errors="1" skipped="0" time="3.000">
	//   <testsuite name="billing" tests="2" failures="0" errors="1" skipped="0" time="3.000">
	//     <testcase name="clean-run" classname="billing" time="1.000"></testcase>
	//     <testcase name="lost-commit" classname="billing" time="2.000">
	//       <error type="inconclusive" message="inconclusive: it never committed"></error>
	//     </testcase>
	//   </testsuite>
	// </testsuites>
}
