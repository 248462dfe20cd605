// Package browser tests the HTML report in headless Chromium, which must be on
// PATH. To look at the pages that it opens, and at screenshots of them:
//
//	go test ./browser -keep /tmp/reports
package browser
