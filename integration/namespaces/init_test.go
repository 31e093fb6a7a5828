//go:build integration && linux

package namespaces

import (
	"testing"

	"gostream/internal/testkit/e2e"
)

const asInit = "unshare --map-root-user --pid --fork --mount-proc gostream "

func TestFirstProcessReapsOrphans(t *testing.T) {
	lab := e2e.NewLab(t)
	lab.Write("in.txt", "x\n")
	lab.Write("orphan.sh", `pid=$(sh -c 'sleep 0.1 >/dev/null & echo $!')
for i in $(seq 600); do [ -e /proc/$pid ] || exit 0; sleep 0.05; done; exit 1`)
	lab.Expect(0, asInit+"-input in.txt -output out -mapper orphan.sh")
}

func TestFirstProcessPassesOnStreamsSignalsAndExitCodes(t *testing.T) {
	lab := e2e.NewLab(t)
	lab.Expect(0, "echo x | "+asInit+"-input - -output - -mapper 'tr x y' | grep ^y")
	lab.Expect(5, asInit+"-input missing -output out")
	lab.Expect(143, "echo x | "+asInit+`-input - -output out -mapper 'sh -c "kill 1; sleep 600"'`)
	lab.CheckTidy()
}
