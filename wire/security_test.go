package wire

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sasl"
	saslplain "github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"
)

const password = "correct-horse"

var users = []User{{"PLAIN", "ann", password}, {"SCRAM-SHA-256", "bob", password}, {"SCRAM-SHA-512", "cy", password}}

func logins(password string) []sasl.Mechanism {
	return []sasl.Mechanism{
		saslplain.Auth{User: "ann", Pass: password}.AsMechanism(),
		scram.Auth{User: "bob", Pass: password}.AsSha256Mechanism(),
		scram.Auth{User: "cy", Pass: password}.AsSha512Mechanism(),
	}
}

// loopbackTLS borrows httptest's certificate for 127.0.0.1.
func loopbackTLS() (server, client *tls.Config) {
	lender, roots := httptest.NewTLSServer(nil), x509.NewCertPool()
	defer lender.Close()
	roots.AddCert(lender.Certificate())
	return &tls.Config{Certificates: lender.TLS.Certificates}, &tls.Config{RootCAs: roots}
}

func TestAGroupOverTLSWithEachMechanism(t *testing.T) {
	server, client := loopbackTLS()
	r := start(t, Config{Brokers: 2, TLS: server, Users: users})
	for _, login := range logins(password) {
		r.consume(login.Name(), "cooperative", kgo.DialTLSConfig(client), kgo.SASL(login))
	}
	r.awaitStable(3)
	for p := range int32(3) {
		r.produce(p, 2)
	}
	r.awaitCommitted(3, 2)

	for _, login := range logins("wrong-horse") {
		wantError(t, r.kgo("intruder", kgo.DialTLSConfig(client), kgo.SASL(login)).Ping(t.Context()), "SASL_AUTHENTICATION_FAILED")
	}
	r.dial("plain").wantHangUp(metadataRequest(9))
	r.wantLogged("TLS handshake")

	var saved bytes.Buffer
	check(t, r.Recorder().Snapshot().Write(&saved))
	if strings.Contains(saved.String()+r.log.String(), "horse") {
		t.Error("a password is in the history or the log")
	}
}

func TestNothingIsServedBeforeALogin(t *testing.T) {
	bubble(t, Config{Users: users}, func(t *testing.T, r *rig) {
		for key := range kmsg.Key(kmsg.MaxKey + 1) {
			if highest := r.versions.Highest(key); highest >= 0 && key != kmsg.ApiVersions && key != kmsg.SASLHandshake && key != kmsg.SASLAuthenticate {
				r.dial("a").wantHangUp(r.sample(key, highest))
			}
		}
		r.wantLogged("JoinGroup before a SASL login")

		step := func(mechanism, message string) (*client, int16) {
			c := r.dial("a")
			call[kmsg.Response](c, &kmsg.SASLHandshakeRequest{Version: 1, Mechanism: mechanism})
			return c, call[*kmsg.SASLAuthenticateResponse](c, &kmsg.SASLAuthenticateRequest{SASLAuthBytes: []byte(message)}).ErrorCode
		}
		for _, message := range []string{"\x00nobody\x00", "\x00ann\x00", "\x00bob\x00" + password, ""} {
			c, code := step("PLAIN", message)
			equal(t, "a bad login", code, kerr.SaslAuthenticationFailed.Code)
			c.wantHangUp(commitRequest(1, 0))
		}
		halfway, code := step("SCRAM-SHA-256", "n,,n=bob,r=nonce")
		equal(t, "SCRAM's first step", code, 0)
		halfway.wantHangUp(commitRequest(1, 0))

		c := r.dial("a")
		equal(t, "a login with no handshake", call[*kmsg.SASLAuthenticateResponse](c, &kmsg.SASLAuthenticateRequest{}).ErrorCode, kerr.IllegalSaslState.Code)
		c.wantHangUp(commitRequest(1, 0))
		equal(t, "the offset", r.offset(0), -1)
		c, _ = step("PLAIN", "\x00ann\x00"+password)
		equal(t, "a commit after a login", c.commit(1, 0), map[int32]int16{0: 0})
	})
}
