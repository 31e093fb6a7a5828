package blob

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"gostream/internal/store"
	"gostream/internal/testkit/storetest"
)

// The clouds' own hosts are only resolved to a URL here. No request is made.
func TestS3EndpointsAndRegions(t *testing.T) {
	scriptedS3(t, nil)
	for _, test := range []struct{ endpoint, usual, url, region string }{
		{"", "", "https://bkt.s3.us-east-1.amazonaws.com", "us-east-1"},
		{"s3.amazonaws.com", "eu-west-1", "https://bkt.s3.eu-west-1.amazonaws.com", "eu-west-1"},
		{"https://s3.amazonaws.com/", "eu-west-1", "https://bkt.s3.eu-west-1.amazonaws.com", "eu-west-1"},
		{"http://S3.amazonaws.com:80", "eu-west-1", "http://bkt.s3.eu-west-1.amazonaws.com", "eu-west-1"},
		{"s3.eu-central-1.amazonaws.com", "us-west-2", "", "eu-central-1"},
		{"s3-us-gov-west-1.amazonaws.com", "", "", "us-gov-west-1"},
		{"s3-fips.dualstack.us-east-2.amazonaws.com", "", "", "us-east-2"},
		{"s3.cn-north-1.amazonaws.com.cn", "us-west-2", "", "cn-north-1"},
		{"bucket.vpce-1a2b-5e6f.s3.ap-south-1.vpce.amazonaws.com", "", "", "ap-south-1"},
		{"s3-external-1.amazonaws.com", "", "", "us-east-1"},
		{"s3.us-west-004.backblazeb2.com", "", "", "us-west-004"},
		{"s3.my-rack-1.example.com", "garage", "", "garage"},
	} {
		if test.url == "" {
			test.url = "https://" + test.endpoint + "/bkt"
		}
		t.Setenv("AWS_REGION", test.usual)
		for _, property := range []string{test.endpoint, ""} {
			t.Setenv("AWS_ENDPOINT_URL_S3", strings.TrimPrefix(test.endpoint, property))
			options := openAmazon(t, map[string]string{"fs.s3a.endpoint": property}).sdk.Options()
			endpoint, err := options.EndpointResolverV2.ResolveEndpoint(t.Context(), s3.EndpointParameters{
				Bucket: new("bkt"), Region: &options.Region, Endpoint: options.BaseEndpoint, ForcePathStyle: &options.UsePathStyle,
			})
			if options.EndpointOptions.DisableHTTPS {
				endpoint.URI.Scheme = "http"
			}
			if err != nil || endpoint.URI.String() != test.url || options.Region != test.region {
				t.Errorf("%+v: got %s in %s, %v", test, &endpoint.URI, options.Region, err)
			}
		}
	}
}

func openAmazon(t *testing.T, properties map[string]string) *amazon {
	t.Helper()
	s, err := OpenS3(store.Path{Scheme: "s3", Host: "bkt", Name: "/"}, properties)
	if err != nil {
		t.Fatal(err)
	}
	return s.(*bucket).cloud.(*amazon)
}

func TestR2GetsEqualParts(t *testing.T) {
	scriptedS3(t, nil)
	for size, want := range map[string]int64{"": 64 << 20, "200M": 200 << 20, "1g": 1 << 30, "104857600": 100 << 20, "1k": 5 << 20} {
		s := openAmazon(t, map[string]string{"fs.s3a.endpoint": "https://0123.eu.r2.cloudflarestorage.com", "fs.s3a.multipart.size": size})
		if first, last := s.partSize(1), s.partSize(maxS3Parts); first != want || last != want {
			t.Errorf("%q: the parts go from %d to %d bytes, want %d", size, first, last, want)
		}
	}
	_, err := OpenS3(store.Path{Host: "bkt"}, map[string]string{"fs.s3a.multipart.size": "6G"})
	wantMessage(t, err, "fs.s3a.multipart.size")
}

func TestRegionReachesSTS(t *testing.T) {
	scriptedS3(t, nil)
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch signature := r.Header.Get("Authorization"); {
		case strings.Contains(signature, "/eu-west-3/sts/"):
			fmt.Fprint(w, "<AssumeRoleResponse><AssumeRoleResult><Credentials><AccessKeyId>role</AccessKeyId><SecretAccessKey>s</SecretAccessKey>"+
				"<SessionToken>t</SessionToken><Expiration>2100-01-01T00:00:00Z</Expiration></Credentials></AssumeRoleResult></AssumeRoleResponse>")
		case !strings.Contains(signature, "Credential=role/") || !strings.Contains(signature, "/eu-west-3/s3/"):
			w.WriteHeader(http.StatusForbidden)
		}
	})
	config := filepath.Join(t.TempDir(), "config")
	for name, value := range map[string]string{
		"AWS_CONFIG_FILE": config, "AWS_ENDPOINT_URL_STS": url, "AWS_ENDPOINT_URL_S3": url,
		"AWS_REGION": "", "AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": "",
	} {
		t.Setenv(name, value)
	}
	f := storetest.New(t, store.Config{Properties: map[string]string{"fs.s3a.endpoint.region": "eu-west-3"}}, "s3://bucket")
	f.Must(os.WriteFile(config, []byte("[default]\nrole_arn = arn:aws:iam::123456789012:role/r\nsource_profile = base\n"+
		"[profile base]\naws_access_key_id = id\naws_secret_access_key = key\n"), 0o600))
	f.Must(f.TryPut("file", private, nil))
}

// Over HTTPS, which Azurite is not run with, Azure's own search comes before the anonymous request.
func TestAzureWithoutAnIdentity(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Ms-Request-Id", "1")
		if !strings.HasPrefix(r.URL.Path, "/public/") {
			w.Header().Set("X-Ms-Error-Code", "ResourceNotFound")
			w.WriteHeader(http.StatusNotFound)
		}
	}))
	defer server.Close()
	t.Setenv("AZURE_STORAGE_CONNECTION_STRING", "AccountName=a;BlobEndpoint="+server.URL)
	t.Setenv("AZURE_TOKEN_CREDENTIALS", "EnvironmentCredential") // no search beyond the environment
	t.Setenv("AZURE_TENANT_ID", "")
	for container, want := range map[string]error{"public": nil, "private": fs.ErrPermission} {
		root := store.Path{Scheme: "wasbs", Host: container + "@a", Name: "/"}
		s, err := OpenAzure(root, nil)
		if err != nil {
			t.Fatal(err)
		}
		s.(*bucket).http.Transport = server.Client().Transport
		if _, err := s.Stat(t.Context(), root.Join("file")); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", container, err, want)
		}
	}
}
