package cli

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"gostream/internal/hadoop/fsshell"
	"gostream/internal/job"
)

// hadoopVersion is the release whose behaviour gostream follows.
const hadoopVersion = "3.4.2"

func hadoopCommands() []string { return []string{"hadoop", "hdfs", "mapred", "yarn"} }

func isHadoopCommand(name string) bool { return slices.Contains(hadoopCommands(), name) }

// asHadoop answers to one of hadoopCommands.
func (in *invocation) asHadoop(name string, args []string) int {
	in.site.AsHadoop = true
	in.site.ConfDir = cmp.Or(in.site.ConfDir, filepath.Join(in.home(), "etc", "hadoop"))
	for ; len(args) >= 2 && (args[0] == "--config" || args[0] == "--loglevel"); args = args[2:] {
		if args[0] == "--config" {
			if err := in.useConfDir(args[1]); err != nil {
				return in.fail(exitFailure, "--config: %v", err)
			}
		}
	}
	if len(args) == 0 {
		fmt.Fprint(in.stderr, hadoopUsage)
		return exitFailure
	}
	switch rest := args[1:]; name + " " + args[0] {
	case "hadoop jar", "yarn jar":
		return in.jar(rest)
	case "mapred streaming", "hadoop streaming": // the second is some vendors' spelling
		return in.streaming(rest)
	case "hadoop fs", "hadoop dfs", "hdfs dfs":
		return in.fileShell(rest)
	case "mapred job", "hadoop job", "yarn application", "yarn app":
		return in.jobCommand(name+" "+args[0], rest)
	case "hadoop distcp", "mapred distcp":
		return in.withStores(rest, fsshell.DistCp)
	case "hdfs namenode", "hadoop namenode":
		return in.nameNode(rest)
	case name + " --daemon":
		return in.daemon(name, rest)
	case "hdfs dfsadmin", "hadoop dfsadmin":
		return in.dfsAdmin(rest)
	case "hdfs getconf":
		return in.getConf(rest)
	case name + " version":
		return in.print("Hadoop " + hadoopVersion + "\nThis is gostream " + Version + ", which stands in for Hadoop Streaming.\n")
	case name + " classpath":
		return in.print(in.site.ConfDir + ":" + filepath.Join(in.home(), toolsDir, "*") + "\n")
	case name + " help", name + " -help", name + " --help", name + " -h":
		return in.print(hadoopUsage)
	default:
		code := in.fail(exitFailure, "`%s %s` is not supported", name, args[0])
		fmt.Fprint(in.stderr, hadoopUsage)
		return code
	}
}

const hadoopUsage = `This is gostream, which stands in for these commands of Hadoop's:
  hadoop jar STREAMING.jar OPTIONS    (or yarn jar)
  mapred streaming OPTIONS            (or hadoop streaming)
  hadoop fs -COMMAND ...              (or hdfs dfs)
  hadoop distcp SOURCE... TARGET
  mapred job -list | -kill ID
  hdfs getconf -confKey NAME
  hdfs dfsadmin -report | -safemode get|leave|wait
  hdfs namenode -format
  hdfs --daemon start|stop NAME
  hadoop version
  hadoop classpath
Each takes --config DIR after its first word.
`

// home is $HADOOP_HOME, or else commandHome.
func (in *invocation) home() string {
	return cmp.Or(os.Getenv("HADOOP_HOME"), in.commandHome())
}

// commandHome is the folder above that of the command which was called.
func (in *invocation) commandHome() string {
	// Only the place matters, so a command that cannot be found again counts as /bin's.
	path, _ := exec.LookPath(in.argv[0])
	path, _ = filepath.Abs(cmp.Or(path, "/bin/hadoop"))
	return filepath.Dir(filepath.Dir(path))
}

// useConfDir also exports the folder, for tasks that call hadoop themselves.
func (in *invocation) useConfDir(dir string) (err error) {
	if _, err := os.ReadDir(dir); err != nil {
		return err
	}
	if in.site.ConfDir, err = filepath.Abs(dir); err != nil {
		return err
	}
	return os.Setenv("HADOOP_CONF_DIR", in.site.ConfDir)
}

func (in *invocation) getConf(args []string) int {
	config, args, err := in.storeConfig(args)
	if err != nil {
		return in.fail(exitUsage, "%v", err)
	}
	if len(args) != 2 || !strings.EqualFold(args[0], "-confKey") {
		return in.fail(exitUsage, "only `hdfs getconf -confKey NAME` is supported")
	}
	value := job.Property(config, args[1])
	if value == "" {
		return in.fail(exitUsage, "Configuration %s is missing.", args[1])
	}
	return in.print(value + "\n")
}
