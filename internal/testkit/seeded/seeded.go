// Package seeded makes property tests repeatable.
package seeded

import (
	"flag"
	"log"
	"testing"

	_ "pgregory.net/rapid" // defines the flags
)

// Main runs a package's tests with a fixed seed, which -rapid.seed overrides.
func Main(m *testing.M) {
	Fix()
	m.Run()
}

// Fix sets the seed, for a TestMain that runs the tests in another way.
func Fix() {
	for name, value := range map[string]string{"rapid.seed": "20061", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			log.Fatal(err)
		}
	}
}
