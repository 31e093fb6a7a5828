package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"golang.org/x/sys/unix"

	"gostream/internal/store"
)

// The embedded store needs no servers, so the commands that start, format and
// inspect them have nothing to do, and succeed. For real HDFS they fail, since
// success would say that something had been done to it.

// withoutNameNode runs a command that only the embedded store allows, with the arguments after its generic options.
func (in *invocation) withoutNameNode(command string, args []string, run func(store.Config, []string) int) int {
	config, args, err := in.storeConfig(args)
	switch {
	case err != nil:
		return in.fail(exitUsage, "%v", err)
	case config.HasNameNode():
		host, _, _ := strings.Cut(strings.TrimPrefix(config.DefaultFS, "hdfs://"), "/")
		return in.fail(exitFailure, "`%s` needs Hadoop's own command, since fs.defaultFS is real HDFS\n%s", command, store.EmbedHint(host))
	}
	return run(config, args)
}

// daemon is `hdfs --daemon start|stop|status NAME`, which the scripts of a home's sbin also call.
func (in *invocation) daemon(name string, args []string) int {
	if len(args) > 2 && args[0] == "--config" { // as in hadoop-daemon.sh --config DIR start namenode
		if err := in.useConfDir(args[1]); err != nil {
			return in.fail(exitFailure, "--config: %v", err)
		}
		args = args[2:]
	}
	if len(args) < 2 || !slices.Contains([]string{"start", "stop", "status"}, args[0]) {
		return in.fail(exitFailure, "usage: %s --daemon start|stop|status NAME", name)
	}
	return in.withoutNameNode(args[0]+" "+args[1], nil, func(store.Config, []string) int { return 0 })
}

// nameNode is `hdfs namenode -format`.
func (in *invocation) nameNode(args []string) int {
	return in.withoutNameNode("namenode", args, func(_ store.Config, args []string) int {
		if !slices.ContainsFunc(args, func(arg string) bool { return strings.EqualFold(arg, "-format") }) {
			return in.fail(exitFailure, "only `hdfs namenode -format` is supported: the embedded store needs no server")
		}
		return in.print("The embedded store needs no formatting, and keeps its files.\n")
	})
}

// dfsAdmin lets scripts past the lines on which they wait for HDFS to start.
func (in *invocation) dfsAdmin(args []string) int {
	config, rest, err := in.storeConfig(args)
	switch {
	case err != nil:
		return in.fail(exitUsage, "%v", err)
	case len(rest) > 0 && rest[0] == "-report":
		return in.withoutNameNode("dfsadmin -report", args, in.reportStore)
	case len(rest) != 2 || rest[0] != "-safemode" || !slices.Contains([]string{"get", "leave", "wait", "forceExit"}, rest[1]):
		return in.fail(exitUsage, "only `hdfs dfsadmin -report` and `-safemode get|leave|wait` are supported")
	case config.HasNameNode():
		return in.fail(0, "the safe mode of %s is left as it is; only Hadoop's own hdfs command can see or change it", config.DefaultFS)
	default:
		return in.print("Safe mode is OFF\n")
	}
}

// reportStore describes the embedded store's disk as one data node, in the lines that scripts look for.
func (in *invocation) reportStore(config store.Config, _ []string) int {
	stores := store.New(config)
	defer stores.Close()
	dir, ok := stores.LocalName(store.Path{Scheme: "hdfs", Name: "/"})
	var disk unix.Statfs_t
	if !ok || unix.Statfs(dir, &disk) != nil {
		return in.fail(exitFailure, "the embedded store cannot be opened; GOSTREAM_HDFS_ROOT can name another folder")
	}
	size := func(blocks uint64) string {
		n := blocks * uint64(disk.Bsize)
		return fmt.Sprintf("%d (%s)", n, strings.Replace(humanize.IBytes(n), "i", "", 1))
	}
	return in.print(fmt.Sprintf("Configured Capacity: %s\nDFS Remaining: %s\nMissing blocks: 0\n\n%s\nLive datanodes (1):\n\nName: localhost (the embedded store in %s)\n",
		size(disk.Blocks), size(disk.Bavail), strings.Repeat("-", 49), dir))
}
