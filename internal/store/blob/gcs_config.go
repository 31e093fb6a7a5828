package blob

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"os"
	"sync"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/option"
	"google.golang.org/api/storage/v1"

	"gostream/internal/store"
	"gostream/internal/store/retry"
)

// OpenGCS is the store.Driver for gs://BUCKET.
func OpenGCS(root store.Path, properties map[string]string) (store.Store, error) {
	c, err := newClient("check GOOGLE_APPLICATION_CREDENTIALS, or run gcloud auth application-default login")
	if err != nil {
		return nil, err
	}
	address, scheme := cmp.Or(properties["fs.gs.storage.root.url"], "storage.googleapis.com"), "https"
	anonymous := properties["fs.gs.auth.type"] == "UNAUTHENTICATED"
	if emulator := os.Getenv("STORAGE_EMULATOR_HOST"); emulator != "" {
		address, scheme, anonymous = emulator, "http", true
	}
	endpoint, err := parseEndpoint(address, scheme)
	if err != nil {
		return nil, err
	}
	ctx := context.WithValue(context.Background(), oauth2.HTTPClient, c.http)
	authorized := *c.http
	authorized.Transport = storedBytesTransport{c.http.Transport}
	var find func() (*google.Credentials, error)
	if !anonymous {
		find = sync.OnceValues(func() (*google.Credentials, error) { return findGoogleCredentials(ctx, properties) })
		authorized.Transport = &oauth2.Transport{Base: authorized.Transport, Source: googleIdentity{find, c}}
	}
	sdk, err := storage.NewService(ctx, option.WithHTTPClient(&authorized), option.WithEndpoint(endpoint+"/storage/v1/"))
	if err != nil {
		return nil, err
	}
	return &bucket{c, &gcs{client: c, objects: sdk.Objects, name: root.Host, find: find}}, nil
}

func findGoogleCredentials(ctx context.Context, properties map[string]string) (*google.Credentials, error) {
	const keyFile = "auth.service.account.json.keyfile"
	name := cmp.Or(properties["fs.gs."+keyFile], properties["google.cloud."+keyFile])
	if name == "" {
		return google.FindDefaultCredentials(ctx, storage.DevstorageReadWriteScope)
	}
	key, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	return google.CredentialsFromJSONWithType(ctx, key, google.ServiceAccount, storage.DevstorageReadWriteScope)
}

// A googleIdentity looks for credentials when the first request needs them.
type googleIdentity struct {
	find   func() (*google.Credentials, error)
	client *client
}

func (i googleIdentity) Token() (token *oauth2.Token, err error) {
	found, err := i.find()
	if err == nil {
		token, err = found.TokenSource.Token()
	}
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		if busy := (&googleapi.Error{Code: refusal.Response.StatusCode}); retry.IsTransient(i.client.explain(busy)) {
			return nil, busy
		}
	}
	return token, i.client.noCredentials(err)
}

// A storedBytesTransport keeps GCS from unpacking an object that has Content-Encoding: gzip,
// which would change its size and void any range. The SDK refuses to set this header itself.
type storedBytesTransport struct{ base http.RoundTripper }

func (t storedBytesTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.URL.Query().Get("alt") == "media" {
		req = req.Clone(req.Context())
		req.Header.Set("Accept-Encoding", "gzip")
	}
	return t.base.RoundTrip(req)
}
