package testservers

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
)

// The one account and bucket of each object store.
const (
	Account = "test"
	Secret  = "testsecret"
	bucket  = "bkt"
)

// S3 starts SeaweedFS. The first large write waits some 15 seconds for volumes.
func S3(t testing.TB) *Server {
	s := newServer(t)
	weed := filepath.Join(s.installed("s3"), "bin", "weed")
	args := []string{
		"server", "-dir=" + s.dir, "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-master.peers=none",
		"-s3", "-s3.port.iceberg=0", "-master.volumeSizeLimitMB=1024", "-volume.max=100", "-volume.minFreeSpace=100MiB",
	}
	ports := s.freePorts(8)
	for i, service := range []string{"s3", "master", "volume", "filer"} {
		args = append(args, "-"+service+".port="+ports[2*i], "-"+service+".port.grpc="+ports[2*i+1])
	}
	t.Cleanup(func() { // SeaweedFS leaves a socket for each port
		for _, port := range ports {
			sockets, _ := filepath.Glob("/tmp/seaweedfs-*-" + port + ".sock")
			for _, socket := range sockets {
				_ = os.Remove(socket)
			}
		}
	})
	keys := []string{"AWS_ACCESS_KEY_ID=" + Account, "AWS_SECRET_ACCESS_KEY=" + Secret}
	s.start(exec.Command(weed, args...), keys...)
	endpoint := "http://" + s.relay(ports[0])
	s.URL, s.Env = "s3a://"+bucket, append(keys, "AWS_SESSION_TOKEN=", "AWS_PROFILE=", "AWS_REGION=us-east-1", "AWS_ENDPOINT_URL_S3="+endpoint,
		"AWS_EC2_METADATA_DISABLED=true", "AWS_CONFIG_FILE="+os.DevNull, "AWS_SHARED_CREDENTIALS_FILE="+os.DevNull)
	s.send(http.MethodPut, "/"+bucket, nil, s.signForS3)
	return s
}

func (s *Server) signForS3(req *http.Request) {
	req.Header.Set("X-Amz-Content-Sha256", "UNSIGNED-PAYLOAD")
	keys := aws.Credentials{AccessKeyID: Account, SecretAccessKey: Secret}
	s.check(v4.NewSigner().SignHTTP(s.t.Context(), keys, req, "UNSIGNED-PAYLOAD", "s3", "us-east-1", time.Now()))
}

// Azure starts Azurite. Its account key is Secret in base64.
func Azure(t testing.TB) *Server {
	s := newServer(t)
	port, key := s.freePorts(1)[0], base64.StdEncoding.EncodeToString([]byte(Secret))
	s.start(exec.Command(filepath.Join(s.installed("azure"), "node_modules", ".bin", "azurite-blob"),
		"--blobHost", "127.0.0.1", "--blobPort", port, "--inMemoryPersistence", "--disableTelemetry", "--silent",
	), "AZURITE_ACCOUNTS="+Account+":"+key)
	address := s.relay(port)
	s.URL, s.Env = "wasbs://"+bucket+"@"+Account+".blob.core.windows.net", []string{
		"AZURE_STORAGE_ACCOUNT=" + Account, "AZURE_STORAGE_KEY=" + key, "AZURE_STORAGE_CONNECTION_STRING=",
		"AZURE_STORAGE_PROTOCOL=http", "AZURE_STORAGE_DOMAIN=" + address, "AZURE_STORAGE_IS_LOCAL_EMULATOR=true",
		"AZURE_STORAGE_SAS_TOKEN=", "AZURE_TOKEN_CREDENTIALS=EnvironmentCredential", "AZURE_TENANT_ID=", // no search beyond the environment
	}
	s.makeContainer(bucket, "")
	return s
}

// PublicContainer adds a container to Azurite, and returns its URL. Anyone
// may read its blobs, and also list them if access is "container" rather than "blob".
func (s *Server) PublicContainer(access string) string {
	s.makeContainer("public"+access, access)
	return strings.Replace(s.URL, bucket, "public"+access, 1)
}

func (s *Server) makeContainer(name, access string) {
	s.send(http.MethodPut, "/"+Account+"/"+name+"?restype=container", nil, func(req *http.Request) {
		if access != "" {
			req.Header.Set("X-Ms-Blob-Public-Access", access)
		}
		signForAzure(req)
	})
}

// signForAzure signs a request that has only x-ms- headers, and at most one parameter.
func signForAzure(req *http.Request) {
	req.Header.Set("X-Ms-Date", time.Now().UTC().Format(http.TimeFormat))
	mac := hmac.New(sha256.New, []byte(Secret))
	fmt.Fprintf(mac, "%s\n\n\n%s%s", req.Method, strings.TrimPrefix(fmt.Sprint(req.ContentLength), "0"), strings.Repeat("\n", 9))
	for _, name := range slices.Sorted(maps.Keys(req.Header)) {
		fmt.Fprintf(mac, "%s:%s\n", strings.ToLower(name), req.Header.Get(name))
	}
	fmt.Fprintf(mac, "/%s%s", Account, req.URL.Path)
	for name, values := range req.URL.Query() {
		fmt.Fprintf(mac, "\n%s:%s", name, values[0])
	}
	req.Header.Set("Authorization", "SharedKey "+Account+":"+base64.StdEncoding.EncodeToString(mac.Sum(nil)))
}

// GCS starts fake-gcs-server, which checks no credentials.
func GCS(t testing.TB) *Server {
	s := newServer(t)
	port := s.freePorts(1)[0]
	s.start(exec.Command(filepath.Join(s.installed("gcs"), "fake-gcs-server"),
		"-scheme", "http", "-host", "127.0.0.1", "-port", port, "-backend", "memory", "-log-level", "error"))
	address := s.relay(port)
	s.URL, s.Env = "gs://"+bucket, []string{"STORAGE_EMULATOR_HOST=" + address}
	s.send(http.MethodPost, "/storage/v1/b", []byte(`{"name":"`+bucket+`"}`), func(req *http.Request) {
		req.Header.Set("Content-Type", "application/json")
	})
	return s
}

// PutGzipEncoded stores an object with Content-Encoding: gzip, as other tools do and gostream never does.
func (s *Server) PutGzipEncoded(key string, packed []byte) {
	switch scheme, _, _ := strings.Cut(s.URL, ":"); scheme {
	case "gs":
		s.send(http.MethodPost, "/upload/storage/v1/b/"+bucket+"/o?uploadType=media&contentEncoding=gzip&name="+key, packed, func(*http.Request) {})
	case "s3a":
		s.send(http.MethodPut, "/"+bucket+"/"+key, packed, func(req *http.Request) {
			req.Header.Set("Content-Encoding", "gzip")
			s.signForS3(req)
		})
	default:
		s.send(http.MethodPut, "/"+Account+"/"+bucket+"/"+key, packed, func(req *http.Request) {
			req.Header.Set("X-Ms-Blob-Type", "BlockBlob")
			req.Header.Set("X-Ms-Blob-Content-Encoding", "gzip")
			signForAzure(req)
		})
	}
}

// send repeats a request until it succeeds, and so doubles as the check that the server is ready.
func (s *Server) send(method, path string, body []byte, prepare func(*http.Request)) {
	client := &http.Client{Timeout: 10 * time.Second, Transport: &http.Transport{DisableKeepAlives: true}}
	s.await(func() error {
		req, err := http.NewRequest(method, "http://"+s.address()+path, bytes.NewReader(body))
		s.check(err)
		prepare(req)
		resp, err := client.Do(req)
		if err != nil {
			return err
		}
		defer resp.Body.Close()
		if reply, _ := io.ReadAll(resp.Body); resp.StatusCode >= http.StatusMultipleChoices && resp.StatusCode != http.StatusConflict {
			return fmt.Errorf("%s %s: %s: %s", method, path, resp.Status, reply)
		}
		return nil
	})
}
