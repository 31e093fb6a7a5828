//go:build integration

package examples

import (
	"os"
	"testing"

	"gostream/internal/testkit/testservers"
)

func TestRecipesWithPythonPackages(t *testing.T) {
	t.Setenv("PATH", testservers.PythonBin(t, "tables")+":"+testservers.PythonBin(t, "snakemake")+":"+os.Getenv("PATH"))
	runRecipes(t, integrationCases)
}
