package fakebroker

import (
	"crypto/tls"
	"log/slog"
	"time"

	"example.com/fakebroker/history"
	"example.com/fakebroker/wire"
)

// An Option sets up a broker. With none, it is one node on a free loopback
// port, on the "test" profile, with no topics.
type Option func(*config)

type config struct {
	topics       []topicSpec
	endpoints    []endpointSpec
	brokers      int
	listen       string
	advertise    string
	ports        [2]int
	inMemory     bool
	tls          *tls.Config
	users        []wire.User
	profile      string
	settings     map[string]string
	kafkaVersion string
	autoCreate   bool
	retention    int64
	upstream     []string
	seed         uint64
	historyFile  string
	promises     history.Promises
	logger       *slog.Logger
	timeout      time.Duration
}

type topicSpec struct {
	name       string
	partitions int32
}

type endpointSpec struct {
	name string
	port int
}

// Topic creates a topic before any client connects.
func Topic(name string, partitions int32) Option {
	return func(c *config) { c.topics = append(c.topics, topicSpec{name, partitions}) }
}

// Brokers sets the number of nodes, which are numbered from 0.
func Brokers(n int) Option { return func(c *config) { c.brokers = n } }

// Listen sets the shared listener's HOST:PORT. Further nodes take the ports
// that follow, and clients' endpoints use the same host. Port 0 picks free ones.
func Listen(address string) Option { return func(c *config) { c.listen = address } }

// Advertise sets the host that clients are told to connect to, for when that is
// not the one listened on, as in a container.
func Advertise(host string) Option { return func(c *config) { c.advertise = host } }

// ClientPorts makes endpoints take their ports from first to last, inclusive.
func ClientPorts(first, last int) Option {
	return func(c *config) { c.ports = [2]int{first, last} }
}

// ClientAt opens a client's endpoint at once, on this port and, with several
// nodes, those that follow. Port 0 picks free ones.
func ClientAt(name string, port int) Option {
	return func(c *config) { c.endpoints = append(c.endpoints, endpointSpec{name, port}) }
}

// InMemory opens no socket: clients connect through [Client.DialContext]. A
// broker in a testing/synctest bubble needs it.
func InMemory() Option { return func(c *config) { c.inMemory = true } }

// TLS makes every listener require TLS.
func TLS(server *tls.Config) Option { return func(c *config) { c.tls = server } }

// User adds a SASL account, and so requires every client to log in. The
// mechanism is PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512.
func User(mechanism, name, password string) Option {
	return func(c *config) {
		c.users = append(c.users, wire.User{Mechanism: mechanism, Name: name, Password: password})
	}
}

// Profile chooses the settings to start from: "test", which is Kafka without
// its waiting, or "kafka", which has Kafka's own defaults.
func Profile(name string) Option { return func(c *config) { c.profile = name } }

// Set overrides one broker setting, under Kafka's name for it.
func Set(name, value string) Option { return func(c *config) { c.settings[name] = value } }

// KafkaVersion poses as an older Kafka, such as "2.8" or "3.9", by capping the
// API versions on offer.
func KafkaVersion(version string) Option { return func(c *config) { c.kafkaVersion = version } }

// AutoCreateTopics lets a client create a topic by asking for it.
func AutoCreateTopics() Option { return func(c *config) { c.autoCreate = true } }

// Retention deletes a partition's oldest records once it holds about this many
// bytes. Without it every record is kept.
func Retention(bytes int64) Option { return func(c *config) { c.retention = bytes } }

// Upstream puts endpoints, faults and the history in front of a real cluster,
// given by its bootstrap addresses.
func Upstream(addresses ...string) Option { return func(c *config) { c.upstream = addresses } }

// Seed decides member ids and the draws of faults that have a probability.
func Seed(seed uint64) Option { return func(c *config) { c.seed = seed } }

// HistoryFile streams the history to a new file instead of keeping it in memory.
func HistoryFile(path string) Option { return func(c *config) { c.historyFile = path } }

// Promises tells the checks how the clients behave, unless one has made its own.
func Promises(promises history.Promises) Option { return func(c *config) { c.promises = promises } }

// Logger receives the reasons for which connections are closed. [Start] sends
// them to the test's log, and [New] discards them.
func Logger(logger *slog.Logger) Option { return func(c *config) { c.logger = logger } }

// Timeout bounds each wait and request whose context has no deadline. The
// default is 30 s, or 10 minutes on the "kafka" profile.
func Timeout(d time.Duration) Option { return func(c *config) { c.timeout = d } }
