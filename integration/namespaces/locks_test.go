//go:build integration && linux

package namespaces

import (
	"testing"

	"gostream/internal/testkit/e2e"
)

// onNode NAME ARGUMENTS runs a job on a machine of that name, whose flock always succeeds, as if no other machine had one.
// The mapper of node a waits for the file go, so that node b can come between.
const twoNodes = `set -ex
onNode() {
	name=$1; shift
	strace -f -o /dev/null --seccomp-bpf -e trace=flock -e inject=flock:retval=0 unshare --map-root-user --uts \
		sh -c 'hostname $0; echo $$ >$0.pid; exec gostream -input in -cmdenv TOP=$PWD -mapper "sh m.sh $0" -slots 1 "$@"' $name "$@"
}
await() { for i in $(seq 1200); do [ -e $1 ] && return; sleep 0.05; done; false; }
trap 'touch go; kill -CONT $(cat a.pid); wait' EXIT
`

func newTwoNodeLab(t *testing.T) *e2e.Lab {
	lab := e2e.NewLab(t)
	lab.Write("in/1", "1\n")
	lab.Write("in/2", "2\n")
	lab.Write("m.sh", `read n; echo $1$n; [ $1$n != a2 ] || { touch "$TOP/started"; until [ -e "$TOP/go" ]; do sleep 0.05; done; }`)
	return lab
}

func TestSecondNodeIsRefusedWithoutFlock(t *testing.T) {
	newTwoNodeLab(t).Expect(0, twoNodes+`
		onNode a -output out -reducer NONE -checkpoint kept & await started
		onNode b -output out -reducer NONE && exit 90
		onNode b -output other -checkpoint kept && exit 91
		touch go; wait $!; trap - EXIT
		test "$(cat out/part-* | xargs)" = "a1 a2"`, "another job is writing it", "in use by another job")
}

func TestSuspendedNodeCannotMixItsPartsIn(t *testing.T) {
	for name, options := range map[string]string{
		"output":     "-reducer NONE -output out",
		"checkpoint": "-reducer NONE -checkpoint kept -then -mapper cat -reducer NONE -output out",
	} {
		t.Run(name, func(t *testing.T) {
			lab := newTwoNodeLab(t)
			lab.Expect(0, twoNodes+`
				onNode a -overwrite `+options+` & await started
				kill -STOP $(cat a.pid)
				onNode b `+options+`
				touch go; kill -CONT $(cat a.pid); trap - EXIT
				wait $! && exit 90
				test "$(cat out/part-* | xargs)" = "b1 b2"`, "was removed while the job ran")
			if left := e2e.Leftovers(lab.Dir); left != nil {
				t.Errorf("left behind: %q", left)
			}
		})
	}
}
