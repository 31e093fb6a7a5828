//go:build integration

package integration

import (
	"testing"

	"gostream/internal/testkit/e2e"
)

func TestMain(m *testing.M) { e2e.Main(m, nil) }
