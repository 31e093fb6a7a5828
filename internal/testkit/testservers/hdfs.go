package testservers

import (
	"bufio"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
)

// HDFSBlockSize is the mini-cluster's default, small so that tests cross blocks.
const HDFSBlockSize = 4 << 20

//go:embed hdfs/MiniCluster.java
var miniCluster []byte

// HDFS starts Hadoop's mini-cluster with one name node and one data node. The
// directory /striped is erasure-coded. Env's configuration makes it the default file system.
func HDFS(t testing.TB) *Server { return HDFSWith(t, 1) }

// HDFSWith is HDFS with more data nodes, and with NAME=VALUE properties that only the servers know.
func HDFSWith(t testing.TB, dataNodes int, properties ...string) *Server {
	s := newServer(t)
	s.URL = "hdfs://127.0.0.1:" + s.startHDFS("single", dataNodes, properties...)[0]
	s.configure(map[string]string{})
	return s
}

// HDFSWithStandby starts the name service "pair", of two name nodes.
func HDFSWithStandby(t testing.TB) *Server {
	s := newServer(t)
	ports := s.startHDFS("ha", 1)
	s.URL = "hdfs://pair"
	s.configure(map[string]string{
		"dfs.nameservices":                  "pair",
		"dfs.ha.namenodes.pair":             "nn1,nn2",
		"dfs.namenode.rpc-address.pair.nn1": "127.0.0.1:" + ports[0],
		"dfs.namenode.rpc-address.pair.nn2": "127.0.0.1:" + ports[1],
	})
	return s
}

// StopActive begins a failover of HDFSWithStandby: no name node serves until PromoteStandby.
func (s *Server) StopActive() { s.tell("stop-active") }

// PromoteStandby ends the failover.
func (s *Server) PromoteStandby() { s.tell("promote-standby") }

// StopDataNode stops one more data node. The name node takes minutes to notice.
func (s *Server) StopDataNode() { s.tell("stop-datanode") }

// Flush has Java's client add count lines of one word to a file, and hflush it. The file stays open until CloseFile.
func (s *Server) Flush(path, word string, count int) {
	s.tell(fmt.Sprint("hflush ", path, " ", word, " ", count))
}

// CloseFile closes a file that Flush opened.
func (s *Server) CloseFile(path string) { s.tell("close " + path) }

// startHDFS returns the name nodes' ports.
func (s *Server) startHDFS(topology string, dataNodes int, properties ...string) []string {
	source := filepath.Join(s.dir, "MiniCluster.java")
	s.check(os.WriteFile(source, miniCluster, 0o600))
	cmd := exec.Command("java", "-Xmx768m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData",
		"-Djava.io.tmpdir="+s.dir, "-Djava.net.preferIPv4Stack=true", "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
		"-Djava.security.krb5.conf="+filepath.Join(s.dir, krb5Conf), // never the machine's own
		"-cp", filepath.Join(s.installed("hdfs"), "*"), source, filepath.Join(s.dir, "data"), topology, strconv.Itoa(dataNodes))
	cmd.Args = append(cmd.Args, properties...)
	commands, err := cmd.StdinPipe()
	s.check(err)
	stdout, err := cmd.StdoutPipe()
	s.check(err)
	me, err := user.Current()
	s.check(err)
	s.Env = []string{"HADOOP_USER_NAME=" + me.Username} // the superuser is whoever starts the cluster
	s.start(cmd, s.Env...)
	replies := bufio.NewReader(stdout)
	reply := func() string {
		defer time.AfterFunc(startTimeout, s.Kill).Stop()
		line, err := replies.ReadString('\n')
		s.check(err)
		return line
	}
	s.tell = func(command string) {
		_, err := fmt.Fprintln(commands, command)
		s.check(err)
		reply()
	}
	s.interrupt = func() { s.tell("restart-datanode") }
	return strings.Fields(reply())
}

func (s *Server) configure(properties map[string]string) {
	properties["fs.defaultFS"] = s.URL
	xml := "<configuration>\n"
	for name, value := range properties {
		xml += fmt.Sprintf("<property><name>%s</name><value>%s</value></property>\n", name, value)
	}
	s.check(os.WriteFile(filepath.Join(s.dir, "core-site.xml"), []byte(xml+"</configuration>\n"), 0o600))
	s.Properties, s.Env = properties, append(s.Env, "HADOOP_CONF_DIR="+s.dir)
}
