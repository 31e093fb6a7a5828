package testservers

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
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
	s.makeBucket(http.MethodPut, endpoint+"/"+bucket, "", func(req *http.Request) {
		req.Header.Set("X-Amz-Content-Sha256", "UNSIGNED-PAYLOAD")
		keys := aws.Credentials{AccessKeyID: Account, SecretAccessKey: Secret}
		s.check(v4.NewSigner().SignHTTP(t.Context(), keys, req, "UNSIGNED-PAYLOAD", "s3", "us-east-1", time.Now()))
	})
	return s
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
	}
	s.makeBucket(http.MethodPut, "http://"+address+"/"+Account+"/"+bucket+"?restype=container", "", func(req *http.Request) {
		date := time.Now().UTC().Format(http.TimeFormat)
		mac := hmac.New(sha256.New, []byte(Secret))
		fmt.Fprintf(mac, "PUT%sx-ms-date:%s\n/%s%s\nrestype:container", strings.Repeat("\n", 12), date, Account, req.URL.Path)
		req.Header.Set("X-Ms-Date", date)
		req.Header.Set("Authorization", "SharedKey "+Account+":"+base64.StdEncoding.EncodeToString(mac.Sum(nil)))
	})
	return s
}

// GCS starts fake-gcs-server, which checks no credentials.
func GCS(t testing.TB) *Server {
	s := newServer(t)
	port := s.freePorts(1)[0]
	s.start(exec.Command(filepath.Join(s.installed("gcs"), "fake-gcs-server"),
		"-scheme", "http", "-host", "127.0.0.1", "-port", port, "-backend", "memory", "-log-level", "error"))
	address := s.relay(port)
	s.URL, s.Env = "gs://"+bucket, []string{"STORAGE_EMULATOR_HOST=" + address}
	s.makeBucket(http.MethodPost, "http://"+address+"/storage/v1/b", `{"name":"`+bucket+`"}`, func(req *http.Request) {
		req.Header.Set("Content-Type", "application/json")
	})
	return s
}

// makeBucket doubles as the check that the server is ready.
func (s *Server) makeBucket(method, url, body string, prepare func(*http.Request)) {
	client := &http.Client{Timeout: 10 * time.Second, Transport: &http.Transport{DisableKeepAlives: true}}
	s.await(func() error {
		req, err := http.NewRequest(method, url, strings.NewReader(body))
		s.check(err)
		prepare(req)
		resp, err := client.Do(req)
		if err != nil {
			return err
		}
		defer resp.Body.Close()
		if reply, _ := io.ReadAll(resp.Body); resp.StatusCode >= http.StatusMultipleChoices && resp.StatusCode != http.StatusConflict {
			return fmt.Errorf("make the bucket: %s: %s", resp.Status, reply)
		}
		return nil
	})
}
