//go:build integration && linux

package stores

import (
	"testing"

	"gostream/internal/testkit/e2e"
	"gostream/internal/testkit/testservers"
)

func TestLocalJobsUseNoNetwork(t *testing.T) {
	s3 := testservers.S3(t)
	e2e.Scripts(t, "testdata/local", append(s3.Env, "STORE="+s3.URL)...)
}
