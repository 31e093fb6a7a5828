// Package seeded makes property tests repeatable.
package seeded

import (
	"flag"
	"log"
	"strconv"
	"testing"

	"pgregory.net/rapid"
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

// Check is rapid.Check with fewer cases, for a property that starts whole jobs. A test that calls it must not be parallel.
func Check(t *testing.T, cases int, property func(*rapid.T)) {
	checks := flag.Lookup("rapid.checks").Value
	usual := checks.String()
	if usual == flag.Lookup("rapid.checks").DefValue {
		if err := checks.Set(strconv.Itoa(cases)); err != nil {
			t.Fatal(err)
		}
		defer func() { _ = checks.Set(usual) }() // it had this value before
	}
	rapid.Check(t, property)
}
