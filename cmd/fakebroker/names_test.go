package main

import (
	"encoding/json"
	"encoding/xml"
	"io"
	"strings"
	"syscall"
	"testing"
	"unicode"

	"example.com/fakebroker/internal/control"
	"example.com/fakebroker/internal/member"
)

// odd tries to clear the screen, forge a line, turn the text round, end a quoted
// string and open an element.
const odd = "\x1b[2J\u009b2J\nforged\u202e\"'<script>]]>"

func asJSON(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}

func expectInert(t *testing.T, what, output string) {
	t.Helper()
	isActive := func(r rune) bool { return r != '\n' && r != '\t' && !unicode.IsGraphic(r) }
	for line := range strings.Lines(output) {
		if strings.ContainsFunc(line, isActive) || strings.HasPrefix(strings.TrimSpace(line), "forged") {
			t.Errorf("%s has the line %.300q", what, line)
		}
	}
	expectTexts(t, output, "forged")
}

func TestNamesStayText(t *testing.T) {
	const client, group = "client" + odd, "group" + odd
	p := newProgram(t)
	s := p.serve("--topic", "orders:4", "--client", client, "--history", "run.jsonl")
	s.post("/v1/faults", `{"name":`+asJSON("fault"+odd)+`,"match":{"step":"committing"},"effect":{"delay":"1ms"}}`)
	s.consume(client, member.Config{Group: group, ClientID: "id" + odd, Commit: commitAhead})
	s.post("/v1/topics/orders/records", `{"count":12}`)
	s.post("/v1/wait", `{"until":"drained","group":`+asJSON(group)+`}`)

	reply, err := control.Client{URL: s.Control}.Call(t.Context(), "GET", "/metrics", nil)
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Close()
	metrics, _ := io.ReadAll(reply)
	expectInert(t, "/metrics", string(metrics))
	ctl := p.with("FAKEBROKER_CONTROL=" + s.Control)
	expectInert(t, "ctl check", ctl.run("ctl", "check").expect(1).stdout)
	expectInert(t, "ctl groups", ctl.run("ctl", "groups").expect(0).stdout)
	expectInert(t, "ctl wait", ctl.run("ctl", "wait", "stable", group, "--members=9", "--timeout=1ms").expect(3).stderr)
	stopped := s.stop(syscall.SIGTERM).expect(1)
	expectInert(t, "the live log", stopped.stderr)
	expectInert(t, "the verdicts", stopped.stdout)
	expectInert(t, "a refusal", p.run("check", strings.ReplaceAll(odd, "\n", "")).expect(2).stderr)

	// No broker would create such a topic, but a file can hold anything.
	p.write("run.jsonl", strings.ReplaceAll(p.read("run.jsonl"), `"orders"`, asJSON("topic"+odd)))
	checked := p.run("check", "run.jsonl", "--html", "run.html", "--junit", "run.xml").expect(1, `topic\x1b[2J`)
	expectInert(t, "check", checked.stdout)
	expectInert(t, "check --json", p.run("check", "run.jsonl", "--json").expect(1).stdout)
	expectInert(t, "the XML", p.read("run.xml"))
	expectInert(t, "the HTML", p.read("run.html"))
	if n := strings.Count(p.read("run.html"), "<script"); n != 1 {
		t.Errorf("the page has %d scripts, want only its own", n)
	}
	var suite struct {
		Failures []string `xml:"testsuite>testcase>failure"`
	}
	if err := xml.Unmarshal([]byte(p.read("run.xml")), &suite); err != nil {
		t.Fatal(err)
	}
	expectTexts(t, strings.Join(suite.Failures, "\n"), `"'<script>]]>`)
}
