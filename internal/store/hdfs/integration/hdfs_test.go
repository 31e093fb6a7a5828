//go:build integration

// Package integration runs gostream's commands against real HDFS.
package integration

import (
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/colinmarc/hdfs/v2"

	"gostream/internal/store"
	"gostream/internal/store/remote"
	"gostream/internal/testkit/e2e"
	"gostream/internal/testkit/storetest"
	"gostream/internal/testkit/testservers"
)

func TestMain(m *testing.M) { e2e.Main(m, nil) }

// newLab returns a lab in whose scripts hadoop is the server's client.
func newLab(t *testing.T, server *testservers.Server) *e2e.Lab {
	server.Setenv(t)
	lab := e2e.NewLab(t)
	lab.Expect(0, "gostream hadoop-home home")
	t.Setenv("PATH", lab.Path("home/bin")+":"+os.Getenv("PATH"))
	lab.Write("in.txt", "b\t2\na\t1\n")
	return lab
}

// superuser returns a client for what gostream's commands cannot do.
func superuser(t *testing.T, server *testservers.Server) *hdfs.Client {
	client, err := hdfs.NewClient(hdfs.ClientOptions{Addresses: []string{strings.TrimPrefix(server.URL, "hdfs://")}, User: store.UserName()})
	must(t, err)
	t.Cleanup(func() { _ = client.Close() })
	return client
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// TestCluster shares one cluster, which is slow to start. The last tests damage it.
func TestCluster(t *testing.T) {
	server := testservers.HDFSWith(t, 4, "fs.trash.interval=60")
	for _, test := range []struct {
		name string
		run  func(*testing.T, *testservers.Server, *e2e.Lab)
	}{
		{"open-file", testOpenFile},
		{"uncounted-block", testUncountedBlock},
		{"trash", testTrash},
		{"default-ACL", testDefaultACL},
		{"drop-box", testDropBox},
		{"one-data-node-down", testDataNodeDown},
		{"two-data-nodes-down", testDataNodeDown},
		{"refused-connection", testRefusedConnection},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(t, server, newLab(t, server)) })
	}
}

func testOpenFile(_ *testing.T, server *testservers.Server, lab *e2e.Lab) {
	// The name node hears of a block's first flush only.
	server.Flush("/logs/open", "123456789", 100)
	server.Flush("/logs/open", "abcdefghi", 900)
	lab.Expect(0, "hadoop fs -stat 'listed=%b.' /logs/open", "listed=1000.")
	for _, script := range []string{
		"hadoop fs -cat /logs/open",
		"hadoop fs -text '/logs/*'",
		"hadoop fs -get /logs got && cat got/open",
		"hadoop fs -getmerge -skip-empty-file /logs merged && cat merged",
		"hadoop distcp /logs /logs2 && hadoop fs -cat /logs2/open",
		"gostream -input hdfs:///logs -output out -mapper cat -reducer NONE -D stream.map.output=keyonlytext && cat out/part*",
		"gostream -input in.txt -files hdfs:///logs/open -output side -mapper 'cat open' -reducer NONE -D stream.map.output=keyonlytext && cat side/part*",
	} {
		lab.Expect(0, "echo read=$( ("+script+") | wc -c).", "read=10000.")
	}
	lab.Expect(0, "echo first=$(hadoop fs -tail /logs/open | head -n 1).", "first=ghi.")
	lab.Expect(1, "hadoop fs -mv /logs/open file://$PWD/early", "a writer still has it open")
	server.Flush("/logs/open", "last", 1)
	server.CloseFile("/logs/open")
	lab.Expect(0, "hadoop fs -mv /logs/open file://$PWD/moved && ! hadoop fs -test -e /logs/open && wc -c moved", "10005")
}

// Clients other than Java's flush a block without telling the name node at all.
func testUncountedBlock(t *testing.T, server *testservers.Server, lab *e2e.Lab) {
	w, err := superuser(t, server).Create("/uncounted")
	must(t, err)
	size := 0
	for _, more := range []int{0, 10, testservers.HDFSBlockSize} {
		_, err = w.Write(make([]byte, more))
		must(t, err)
		must(t, w.Sync())
		size += more
		lab.Expect(0, "hadoop fs -cat /uncounted >copy && echo read=$(wc -c <copy).", fmt.Sprintf("read=%d.", size))
	}
}

func testTrash(_ *testing.T, _ *testservers.Server, lab *e2e.Lab) {
	lab.Expect(0, "hadoop fs -put in.txt /old/a && hadoop fs -put in.txt /old/b && hadoop fs -rm -skipTrash /old/b", "Deleted /old/b")
	lab.Expect(0, "hadoop fs -D fs.trash.interval=0 -rm -r /old", "to trash at: ")
	lab.Expect(0, "hadoop fs -cat .Trash/Current/old/* | cmp - in.txt && ! hadoop fs -test -e /old")
	lab.Expect(0, "hadoop fs -expunge && hadoop fs -cat '.Trash/[0-9]*/old/a'", "a\t1")

	// Somebody who cannot have a trash must not lose the file for it.
	lab.Expect(1, "export HADOOP_USER_NAME=stranger; hadoop fs -put in.txt /strangers && hadoop fs -rm /strangers", "Consider using -skipTrash")
	lab.Expect(0, "hadoop fs -test -e /strangers")
}

func testDefaultACL(t *testing.T, server *testservers.Server, lab *e2e.Lab) {
	client := superuser(t, server)
	must(t, client.Mkdir("/team", 0o755))
	must(t, client.ModifyAclEntries("/team", []hdfs.AclEntry{{Scope: hdfs.AclDefaultScope, Type: hdfs.AclUserEntry, Name: "colleague", Permissions: 7}}))
	lab.Expect(0, "hadoop fs -put in.txt /team/new/deep/in && hadoop fs -put in.txt /plain/in && "+
		"mapred streaming -D fs.permissions.umask-mode=077 -input /plain/in -output /team/out -mapper cat")
	for name, want := range map[string]fs.FileMode{
		"/team/new": 0o775, "/team/new/deep/in": 0o664, "/team/out": 0o775, "/team/out/part-00000": 0o664, "/plain": 0o755, "/plain/in": 0o644,
	} {
		file, err := client.Stat(name)
		must(t, err)
		if got := file.Mode().Perm(); got != want {
			t.Errorf("%s has mode %o, want %o", name, got, want)
		}
	}
	lab.Expect(0, "export HADOOP_USER_NAME=colleague; hadoop fs -cat /team/out/part-00000 && hadoop fs -rm -r -skipTrash /team/new/deep", "a\t1")
}

func testDropBox(_ *testing.T, _ *testservers.Server, lab *e2e.Lab) {
	lab.Expect(0, "hadoop fs -mkdir /box && hadoop fs -chmod 733 /box")
	lab.Expect(0, "export HADOOP_USER_NAME=stranger; hadoop fs -put in.txt /box/in && "+
		"mapred streaming -input /box/in -output /box/out -mapper cat && hadoop fs -cat /box/out/part-00000", "a\t1\nb\t2\n")
}

func testDataNodeDown(t *testing.T, server *testservers.Server, lab *e2e.Lab) {
	dir := server.URL + "/" + t.Name()
	lab.Expect(0, "hadoop fs -D dfs.replication=4 -put in.txt "+dir+"/appended")
	server.StopDataNode()
	lab.Expect(0, "hadoop fs -appendToFile in.txt "+dir+"/appended && hadoop fs -cat "+dir+"/appended", "b\t2\na\t1\nb\t2\na\t1\n")
	for i := range 8 {
		lab.Expect(0, fmt.Sprintf("gostream -D dfs.replication=%d -input in.txt -output %s/%d -mapper cat && gostream fs -cat %[2]s/%[3]d/part-00000", 3-i%3, dir, i), "a\t1\nb\t2\n")
	}
	remote.Register()
	f := storetest.New(t, store.Config{Properties: map[string]string{"dfs.blocksize": "1m"}}, dir)
	content := storetest.Noise(8<<20 + 1)
	if file := f.Put("blocks", content); file.Replication != 3 {
		t.Errorf("the file is left with replication %d", file.Replication)
	}
	f.WantContent("blocks", content)
	replicas, err := superuser(t, server).BlockReplicaCounts(f.Dir.Join("blocks").Name)
	must(t, err)
	if len(replicas) != 9 || replicas[0] < 2 {
		t.Errorf("the blocks have %v replicas", replicas)
	}
}

func testRefusedConnection(_ *testing.T, server *testservers.Server, lab *e2e.Lab) {
	server.Kill()
	embed := "-embed " + strings.TrimPrefix(server.URL, "hdfs://")
	lab.Expect(1, "hadoop fs -ls /", "connection refused", embed)
	lab.Expect(0, "export GOSTREAM_HDFS_ROOT=$PWD/store; gostream hadoop-home home "+embed+" && hadoop fs -put in.txt / && cmp store/in.txt in.txt")
}

func TestKerberos(t *testing.T) {
	server := testservers.HDFSWithKerberos(t)
	lab := newLab(t, server)
	lab.Expect(0, "hadoop fs -put in.txt in && mapred streaming -input in -output out -mapper cat && hadoop fs -cat out/part-00000", "a\t1\nb\t2\n")
	lab.Expect(0, "hadoop fs -stat owner=%u. /user/"+testservers.KerberosUser+"/out/part-00000", "owner="+testservers.KerberosUser+".")
	lab.Expect(0, "hadoop fs -D fs.trash.interval=1 -rm in", "/user/"+testservers.KerberosUser+"/.Trash/Current/")
	lab.Expect(1, "hadoop fs -mkdir /striped/mine", "permission denied for HDFS user "+testservers.KerberosUser)

	server.Flush("/open", "123456789", 100)
	server.Flush("/open", "123456789", 900)
	lab.Expect(0, "hadoop fs -cat /open >copy && wc -c copy", "10000")

	for cache, want := range map[string]string{
		"absent": "no such file", "empty": "empty or damaged", "short": "empty or damaged", "KCM:": "export KRB5CCNAME=FILE:",
	} {
		lab.Expect(1, `: >empty; head -c 60 "${KRB5CCNAME#FILE:}" >short; KRB5CCNAME=`+cache+" hadoop fs -ls /", "run kinit", want)
	}
}
