package control

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/legacy"
	"go.uber.org/goleak"

	"example.com/fakebroker"
	"example.com/fakebroker/internal/member"
	"example.com/fakebroker/internal/standalone"
)

func TestMain(m *testing.M) {
	// The fuzzing engine listens for signals.
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("os/signal.NotifyContext.func1"))
}

var described = sync.OnceValues(func() (*openapi3.T, routers.Router) {
	doc, err := openapi3.NewLoader().LoadFromData(description)
	if err != nil {
		panic(err)
	}
	router, err := legacy.NewRouter(doc) // validates the description
	if err != nil {
		panic(err)
	}
	return doc, router
})

// api calls the handler directly, and holds each exchange to the description.
type api struct {
	t       testing.TB
	host    *standalone.Host
	handler http.Handler
	// succeeded holds the operations that have answered 2xx.
	succeeded map[string]bool
}

// newAPI starts a broker with the topic orders, of 2 partitions, and the client a.
func newAPI(t testing.TB, adjust ...func(*standalone.Config, *Config)) *api {
	broker := standalone.Config{
		Listen: "127.0.0.1:0", Topics: []fakebroker.Option{fakebroker.Topic("orders", 2)}, Clients: []standalone.Client{{Name: "a"}},
	}
	var config Config
	for _, change := range adjust {
		change(&broker, &config)
	}
	host, err := standalone.Start(broker)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if _, err := host.Close(); err != nil {
			t.Error(err)
		}
	})
	config.Host = host
	return &api{t, host, Handler(config), map[string]bool{}}
}

var fillPath = strings.NewReplacer("{topic}", "orders", "{client}", "a", "{group}", "g", "{fault}", "f").Replace

func newRequest(method, path, body string) *http.Request {
	request := httptest.NewRequest(method, path, strings.NewReader(body))
	request.Host = "127.0.0.1:9093"
	if body != "" {
		request.Header.Set("Content-Type", "application/json")
	}
	return request
}

func (a *api) send(request *http.Request) *httptest.ResponseRecorder {
	reply := httptest.NewRecorder()
	a.handler.ServeHTTP(reply, request)
	return reply
}

// call takes "METHOD /path", and returns the body of a reply with this status.
func (a *api) call(status int, target, body string) string {
	a.t.Helper()
	method, path, _ := strings.Cut(target, " ")
	reply := a.send(newRequest(method, path, body))
	if reply.Code != status {
		a.t.Fatalf("%s %.200s: status %d, want %d: %s", target, body, reply.Code, status, reply.Body)
	}
	a.checkAgainstDescription(newRequest(method, path, body), reply)
	return strings.TrimSpace(reply.Body.String())
}

func (a *api) checkAgainstDescription(request *http.Request, reply *httptest.ResponseRecorder) {
	a.t.Helper()
	_, router := described()
	succeeded := reply.Code < 300
	route, parameters, err := router.FindRoute(request)
	if err != nil {
		if succeeded {
			a.t.Errorf("%s %s works, but: %v", request.Method, request.URL, err)
		}
		return
	}
	options := &openapi3filter.Options{IncludeResponseStatus: true, AuthenticationFunc: openapi3filter.NoopAuthenticationFunc}
	input := &openapi3filter.RequestValidationInput{Request: request, PathParams: parameters, Route: route, Options: options}
	if succeeded {
		a.succeeded[route.Operation.OperationID] = true
		if route.Operation.Responses.Status(reply.Code) == nil {
			a.t.Errorf("%s %s: status %d is not described", request.Method, request.URL, reply.Code)
		}
		if err := openapi3filter.ValidateRequest(context.Background(), input); err != nil {
			a.t.Errorf("%s %s works, but: %v", request.Method, request.URL, err)
		}
	}
	err = openapi3filter.ValidateResponse(context.Background(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: input, Status: reply.Code, Header: reply.Header(), Options: options,
		Body: io.NopCloser(strings.NewReader(reply.Body.String())),
	})
	if err != nil {
		a.t.Errorf("%s %s: %v", request.Method, request.URL, err)
	}
}

// expect is call for a reply that must contain each of the given texts.
func (a *api) expect(status int, target, body string, texts ...string) {
	a.t.Helper()
	reply := a.call(status, target, body)
	if status >= 400 {
		reply = parse[errorBody](a.t, reply).Error
	}
	for _, text := range texts {
		if !strings.Contains(reply, text) {
			a.t.Errorf("%s %.200s: the reply lacks %s:\n%.3000s", target, body, text, reply)
		}
	}
}

// state is all that a call can change.
func (a *api) state() string {
	a.t.Helper()
	state := ""
	for _, path := range []string{"/v1/cluster", "/v1/topics", "/v1/groups", "/v1/faults"} {
		state += a.send(newRequest(http.MethodGet, path, "")).Body.String()
	}
	for _, e := range a.host.Run().History().Events {
		if e.Act != nil {
			state += string(e.Act.Kind)
		}
	}
	return state
}

// consume runs a member on the named client's endpoint until the test ends.
func (a *api) consume(client string, config member.Config) {
	name, _ := json.Marshal(client)
	config.Addr = parse[clientView](a.t, a.call(200, "POST /v1/clients", `{"name":`+string(name)+`}`)).Brokers[0]
	config.Topics = []string{"orders"}
	var running sync.WaitGroup
	running.Go(func() {
		if err := member.New(config).Run(a.t.Context()); err != nil {
			a.t.Errorf("member %s: %v", client, err)
		}
	})
	a.t.Cleanup(running.Wait)
}

func parse[T any](t testing.TB, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return value
}
