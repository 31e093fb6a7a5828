package blob

import (
	"context"
	"errors"
	"io"
	"log"
	"net/http"
	"net/url"
	"os"
	"strings"

	"gostream/internal/secret"
	"gostream/internal/store/retry"
)

// idleConnections is enough for every task of a large machine to reuse one, rather than shake hands for each small read.
const idleConnections = 128

// A client is one bucket's connection. The SDKs' own retries are off, since
// they count attempts, while a store is given a time.
type client struct {
	transport *http.Transport // that of http
	http      *http.Client
	caller    *retry.Caller
	// reroute may learn from a refusal where to send the request. It reports whether it did.
	reroute func(error) bool
	masker  secret.Masker
	advice  string // where the credentials come from
}

func newClient(advice string, secrets ...string) (*client, error) {
	caller, err := retry.NewCaller()
	if err != nil {
		return nil, err
	}
	log.SetOutput(io.Discard) // only the SDKs write to it
	known := os.Environ()
	for _, value := range secrets {
		known = append(known, "secret="+value)
	}
	transport := &http.Transport{
		Proxy: http.ProxyFromEnvironment, DialContext: caller.Dial, MaxIdleConnsPerHost: idleConnections,
		DisableCompression: true, // or an object stored with Content-Encoding: gzip would be unpacked
	}
	return &client{caller: caller, masker: secret.NewMasker(known...), advice: advice, transport: transport, http: &http.Client{
		Transport: transport,
		// A redirect would carry credentials to a host that the user never named.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

// parseEndpoint returns scheme://host/path, without any password or query.
func parseEndpoint(text, defaultScheme string) (string, error) {
	if !strings.Contains(text, "://") {
		text = defaultScheme + "://" + text
	}
	u, err := url.Parse(text)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return "", errors.New("the store's endpoint must look like https://HOST[:PORT]")
	}
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: strings.TrimRight(u.Path, "/")}).String(), nil
}

// try makes a request, and explains its failure.
func (c *client) try(request func() error) error {
	err := request()
	if c.reroute != nil && c.reroute(err) {
		err = request()
	}
	return c.explain(err)
}

// call repeats a request for as long as its failure may pass.
func (c *client) call(ctx context.Context, request func() error) error {
	return c.caller.Do(ctx, func() error { return c.try(request) })
}

// fetch is call for a request with a result.
func fetch[T any](ctx context.Context, c *client, request func() (T, error)) (result T, err error) {
	err = c.call(ctx, func() error {
		result, err = request()
		return err
	})
	return result, err
}

func (c *client) Close() error {
	c.http.CloseIdleConnections()
	return nil
}
