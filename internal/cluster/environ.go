package cluster

import (
	"os"
	"slices"
	"strings"
)

// nodeEnviron returns the driver's environment as it should be on a node that gave the worker own.
func nodeEnviron(driver, withheld, own []string) []string {
	replaced := slices.Clone(withheld)
	for _, pair := range own {
		name, _, _ := strings.Cut(pair, "=")
		replaced = append(replaced, name)
	}
	return append(slices.DeleteFunc(slices.Clone(driver), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return slices.Contains(replaced, name)
	}), own...)
}

// setEnviron gives this process the variables, since the stores' libraries look there for credentials.
func setEnviron(environ []string) error {
	for _, pair := range environ {
		if name, value, _ := strings.Cut(pair, "="); name != "" {
			if err := os.Setenv(name, value); err != nil {
				return err
			}
		}
	}
	return nil
}

// Variables names those of this process that match.
func Variables(match func(name, value string) bool) (names []string) {
	for _, pair := range os.Environ() {
		if name, value, _ := strings.Cut(pair, "="); match(name, value) {
			names = append(names, name)
		}
	}
	return names
}
