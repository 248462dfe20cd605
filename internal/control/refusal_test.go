package control

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"example.com/fakebroker"
	"example.com/fakebroker/internal/standalone"
)

var mistakes = []struct {
	status              int
	target, body, cause string
}{
	{400, "POST /v1/topics", `{"name":"t",}`, "bad JSON at byte 13"},
	{400, "POST /v1/topics", `{"name":"t"`, "ends too soon"},
	{400, "POST /v1/topics", ` `, "empty"},
	{400, "POST /v1/topics", `null`, `"name"`},
	{400, "POST /v1/topics", `[]`, "want an object"},
	{400, "POST /v1/topics", `{"name":"t","partitions":1} {}`, "more text"},
	{400, "POST /v1/topics", `{"name":"t","partitions":1,"replicas":3}`, `unknown field "replicas" (have "name", "partitions")`},
	{400, "POST /v1/topics", `{"name":"t","partitions":"1"}`, "partitions: want a whole number"},
	{400, "POST /v1/topics", `{"name":"t"}`, `"partitions"`},
	{400, "POST /v1/topics", `{"name":"a b","partitions":1}`, "a b"},
	{400, "POST /v1/topics", `{"name":"t","partitions":2000000000}`, "partitions"},
	{409, "POST /v1/topics", `{"name":"orders","partitions":1}`, "orders"},
	{400, "POST /v1/topics?dry_run=1", `{"name":"t","partitions":1}`, "dry_run"},
	{415, "POST /v1/topics", "", "application/json"},
	{404, "DELETE /v1/topics/order", "", `have "orders"`},
	{400, "POST /v1/topics/orders/partitions", `{"add":-1}`, "can only grow"},
	{404, "POST /v1/topics/order/records", `{"count":1}`, `"order"`},
	{400, "POST /v1/topics/orders/records", `{}`, `"count"`},
	{400, "POST /v1/topics/orders/records", `{"count":100001}`, "100000"},
	{400, "POST /v1/topics/orders/records", `{"count":1,"records":[{}]}`, "not both"},
	{400, "POST /v1/topics/orders/records", `{"records":[{"partition":0},{"partition":2}]}`, "records[1]: no partition 2"},
	{400, "POST /v1/topics/orders/records", `{"records":[{},{"value":"","value_base64":"AA=="}]}`, "records[1]"},
	{400, "POST /v1/topics/orders/records", `{"records":[{"value_base64":"*"}]}`, "base64"},
	{400, "POST /v1/topics/orders/records", `{"records":[{"timestamp":1700000000000}]}`, "timestamp: want a string such as"},
	{400, "POST /v1/topics/orders/records", `{"records":[{"timestamp":"2024-01-31"}]}`, "timestamp: want a string such as"},
	{400, "PUT /v1/groups/g/offsets", `{"offsets":[{"topic":"orders","partition":0,"offset":1},{"topic":"orders","partition":9,"offset":1}]}`, "orders-9"},
	{400, "PUT /v1/groups/g/offsets", `{"offsets":[{"topic":"orders","offset":1}]}`, "offsets[0]"},
	{404, "GET /v1/groups/g", "", `"g"`},
	{400, "POST /v1/clients", `{}`, `"name"`},
	{404, "POST /v1/clients/b/reports", `{"kind":"stopped"}`, `have "a"`},
	{400, "POST /v1/clients/a/reports", `{"kind":"crahsed"}`, `did you mean "crashed"`},
	{400, "POST /v1/clients/a/reports", `{"kind":"started"}`, `"group"`},
	{400, "POST /v1/clients/a/processed", `{"records":[{"topic":"orders","partition":0,"offset":0},{"topic":"orders"}]}`, "records[1]"},
	{400, "PUT /v1/clients/a/promises", `{"seeks":true,"pol_gap":"1s"}`, `did you mean "poll_gap"`},
	{400, "POST /v1/clients/a/crash", `{"hard":true}`, `"hard"`},
	{400, "POST /v1/faults", `{"effect":{}}`, "no effect"},
	{400, "POST /v1/faults", `{"effect":{"hold":true},"match":{"cilent":"a"}}`, `unknown field "cilent" (did you mean "client"?)`},
	{400, "POST /v1/faults", `{"effect":{"delay":5}}`, `effect.delay: want a string with a unit, such as "500ms"`},
	{400, "POST /v1/faults", `{"effect":{"error":"NO_COORDINATOR"}}`, "NOT_COORDINATOR"},
	{400, "POST /v1/faults", `{"effect":{"add_partitions":{"topic":"order","partitions":1}}}`, `"order"`},
	{404, "DELETE /v1/faults/f", "", `"f"`},
	{400, "POST /v1/wait", `{"until":"stabel"}`, `"stable"`},
	{400, "POST /v1/wait", `{"until":"stable","group":"g"}`, `"members"`},
	{400, "POST /v1/wait", `{"until":"drained"}`, `"group"`},
	{404, "POST /v1/wait", `{"until":"hit","fault":"f"}`, `"f"`},
	{400, "GET /v1/check?max_pause=5", "", "max_pause"},
	{400, "GET /v1/check?promise=seek", "", `"seeks"`},
	{400, "GET /v1/check?format=xml", "", `"junit"`},
	{400, "GET /v1/report?only=nothing", "", `"nothing"`},
	{400, "POST /v1/reset", `{"keep":true}`, `"keep"`},
	{405, "GET /v1/reset", "", "POST"},
	{404, "GET /v1/group", "", `"/v1/groups"`},
}

func TestAMistakeIsNamedAndChangesNothing(t *testing.T) {
	a := newAPI(t)
	a.call(200, "POST /v1/topics/orders/records", `{"count":1}`) // so that a reset would show
	before := a.state()
	for _, m := range mistakes {
		a.expect(m.status, m.target, m.body, m.cause)
	}
	value := func(size int) string { return `{"records":[{},{"value":"` + strings.Repeat("x", size) + `"}]}` }
	a.expect(400, "POST /v1/topics/orders/records", value(MaxRecordBytes+1), "records[1]", "limit")
	a.expect(413, "POST /v1/topics/orders/records", value(MaxBodyBytes), "8 MiB")
	if diff := cmp.Diff(before, a.state()); diff != "" {
		t.Errorf("refused calls changed the broker:\n%s", diff)
	}
	a.call(200, "POST /v1/topics/orders/records", value(MaxRecordBytes))
}

const testToken = "open sesame"

func withToken(_ *standalone.Config, c *Config) { c.Token = testToken }

func TestOnlyTheUsersOwnProgramsGetIn(t *testing.T) {
	open, locked := newAPI(t), newAPI(t, withToken)
	const bearer = "Authorization: Bearer " + testToken
	for _, c := range []struct {
		name    string
		api     *api
		headers []string
		status  int
	}{
		{"a program", open, nil, 200},
		{"localhost", open, []string{"Host: LocalHost:1"}, 200},
		{"IPv6 loopback", open, []string{"Host: [::1]:1"}, 200},
		{"the address bar", open, []string{"Sec-Fetch-Site: none"}, 200},
		{"our own page", open, []string{"Origin: http://127.0.0.1:9093"}, 200},
		{"another site", open, []string{"Origin: http://page.example"}, 403},
		{"another port", open, []string{"Origin: http://127.0.0.1:3000"}, 403},
		{"a sandboxed frame", open, []string{"Origin: null"}, 403},
		{"an image on another site", open, []string{"Sec-Fetch-Site: cross-site"}, 403},
		{"an image on another port", open, []string{"Sec-Fetch-Site: same-site"}, 403},
		{"DNS rebinding", open, []string{"Host: page.example:9093", "Origin: http://page.example:9093", "Sec-Fetch-Site: same-origin"}, 403},
		{"a name that starts like loopback", open, []string{"Host: 127.0.0.1.page.example"}, 403},
		{"no token", locked, nil, 401},
		{"an empty token", locked, []string{"Authorization: Bearer "}, 401},
		{"a wrong token", locked, []string{bearer + "!"}, 401},
		{"the token", locked, []string{bearer, "Host: broker.example"}, 200},
		{"the token as a password", locked, []string{"Authorization: Basic dTpvcGVuIHNlc2FtZQ=="}, 200},
		{"another site, with a remembered token", locked, []string{bearer, "Sec-Fetch-Site: cross-site"}, 403},
	} {
		for _, target := range []string{"GET /v1/groups", "GET /metrics", "POST /v1/reset"} {
			method, path, _ := strings.Cut(target, " ")
			request := newRequest(method, path, "")
			for _, header := range c.headers {
				name, value, _ := strings.Cut(header, ": ")
				if request.Header.Set(name, value); name == "Host" {
					request.Host = value
				}
			}
			before := c.api.host.Run()
			if reply := c.api.send(request); reply.Code != c.status || c.status != 200 && c.api.host.Run() != before {
				t.Errorf("%s: %s: status %d, want %d: %s", c.name, target, reply.Code, c.status, reply.Body)
			}
		}
	}
	locked.call(200, "GET /healthz", "")

	for _, form := range []string{"text/plain", "application/x-www-form-urlencoded", "multipart/form-data"} {
		request := newRequest(http.MethodPost, "/v1/reset", "")
		request.Header.Set("Content-Type", form)
		if reply := open.send(request); reply.Code != 415 {
			t.Errorf("a form of %s: status %d", form, reply.Code)
		}
	}
}

func TestATokenIsNeededBeyondLoopback(t *testing.T) {
	for addr, loopback := range map[string]bool{
		"127.0.0.1:0": true, "127.9.9.9:1": true, "[::1]:0": true, "localhost:0": true,
		"0.0.0.0:0": false, ":0": false, "[::]:0": false, "192.0.2.1:1": false, "localhost.example:1": false,
	} {
		if err := CheckAddr(addr, ""); (err == nil) != loopback {
			t.Errorf("%s without a token: %v", addr, err)
		}
		if err := CheckAddr(addr, testToken); err != nil {
			t.Errorf("%s with a token: %v", addr, err)
		}
	}
}

// FuzzRequest holds that no request is the server's fault, and that a refused one changes nothing.
func FuzzRequest(f *testing.F) {
	all := routes(Config{})
	seed := func(target, body string) {
		target, query, _ := strings.Cut(target, "?")
		for i, route := range all {
			if route.method+" "+fillPath(route.path) == target {
				f.Add(uint8(i), query, body)
			}
		}
	}
	for i := range all {
		f.Add(uint8(i), "", "")
	}
	for _, m := range mistakes {
		seed(m.target, m.body)
	}
	seed("POST /v1/faults", `{"name":"f","match":{"client":"a","apis":["Fetch"],"topic":"orders","partition":0,"nth":2},"effect":{"delay":"1s"},"lasts":"1s"}`)
	seed("POST /v1/faults", `{"effect":{"advance_log_start":{"topic":"orders","partition":0,"offset":-1}}}`)
	seed("POST /v1/faults", `{"effect":{"restart_broker":{"broker":0,"down":"1ms"}}}`)
	seed("POST /v1/topics/orders/records", `{"records":[{"key":"k","headers":[{"key":"h","value":"v"}],"timestamp":"2020-01-02T03:04:05Z"}]}`)
	seed("POST /v1/clients/a/reports", `{"kind":"paused","group":"g","partitions":[{"topic":"orders","partitions":[0]}]}`)

	f.Fuzz(func(t *testing.T, index uint8, query, body string) {
		a := newAPI(t, func(c *standalone.Config, _ *Config) { c.Options = []fakebroker.Option{fakebroker.InMemory()} })
		route := all[int(index)%len(all)]
		request := newRequest(route.method, fillPath(route.path), body)
		request.URL.RawQuery = query
		waits := route.path == "/v1/wait" || route.path == "/v1/history/stream"
		if waits {
			ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
			defer cancel()
			request = request.WithContext(ctx)
		}
		before := a.state()
		switch reply := a.send(request); {
		case reply.Code >= 500 && !waits:
			t.Errorf("status %d: %s", reply.Code, reply.Body)
		case reply.Code >= 400 && (parse[errorBody](t, reply.Body.String()).Error == "" || a.state() != before):
			t.Errorf("status %d: %s\nbefore: %s\nafter: %s", reply.Code, reply.Body, before, a.state())
		}
		a.call(200, "GET /v1/check", "")
	})
}
