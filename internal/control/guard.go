package control

import (
	"crypto/subtle"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

// CheckAddr refuses a HOST:PORT to listen on that other machines could reach
// without a token. It opens nothing and looks nothing up.
func CheckAddr(addr, token string) error {
	host, _, err := net.SplitHostPort(addr)
	if err == nil && token == "" && !isLoopback(host) {
		err = fmt.Errorf("%s is not a loopback address, so the control API needs a token: set FAKEBROKER_CONTROL_TOKEN", addr)
	}
	return err
}

func isLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return err == nil && ip.IsLoopback() || strings.EqualFold(host, "localhost")
}

// admit lets in the requests that come from the user's own programs.
func admit(r *http.Request, token string) error {
	// The standard check exempts GET, but our reads disclose and cost something too.
	asWrite := *r
	asWrite.Method = http.MethodPost
	if new(http.CrossOriginProtection).Check(&asWrite) != nil {
		return refuse(http.StatusForbidden, "a web page from another origin may not use the control API")
	}
	if token == "" {
		// A page whose own name is made to resolve to loopback counts as the
		// same origin, but still sends that name.
		if !isLoopback((&url.URL{Host: r.Host}).Hostname()) {
			return refuse(http.StatusForbidden, "host %q is refused: without a token, use localhost or a loopback address", r.Host)
		}
		return nil
	}
	if r.URL.Path != healthPath && subtle.ConstantTimeCompare([]byte(offeredToken(r)), []byte(token)) != 1 {
		return refuse(http.StatusUnauthorized, `missing or wrong token: send "Authorization: Bearer TOKEN", or in a browser give it as the password`)
	}
	return nil
}

func offeredToken(r *http.Request) string {
	if _, password, ok := r.BasicAuth(); ok {
		return password
	}
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return token
	}
	return ""
}
