package cli

import (
	"archive/zip"
	"io/fs"
	"path/filepath"
	"strings"

	"gostream/internal/hadoop/fsshell"
)

const streamingPackage = "org.apache.hadoop.streaming."

// jar is `hadoop jar JAR [CLASS] ...`.
func (in *invocation) jar(args []string) int {
	if len(args) == 0 || strings.HasPrefix(args[0], "-") {
		return in.fail(exitUsage, "the jar's name is missing, as in `hadoop jar hadoop-streaming.jar OPTIONS`; is a shell variable empty?")
	}
	jar, args := args[0], args[1:]
	// A glob may have found the jar in several places.
	for len(args) > 0 && strings.HasSuffix(args[0], ".jar") && isStreamingJar(args[0]) {
		args = args[1:]
	}
	if len(args) > 0 && (args[0] == streamingPackage+"HadoopStreaming" || args[0] == streamingPackage+"StreamJob") {
		return in.streaming(args[1:])
	}
	if !isStreamingJar(jar) {
		return in.fail(exitFailure, "%s is not Hadoop's streaming jar, and gostream runs no Java\n"+
			"for a streaming job, name hadoop-streaming.jar, which need not exist", jar)
	}
	if len(args) > 0 && strings.Contains(args[0], ".") && !strings.HasPrefix(args[0], "-") && !allOptions().looksLikeOption(args[0]) {
		return in.fail(exitFailure, "%s is not Hadoop Streaming's main class, and gostream runs no Java", args[0])
	}
	return in.streaming(args)
}

// isStreamingJar goes by the name, which may be a glob that matched nothing, and then by the file.
func isStreamingJar(jar string) bool {
	name := strings.ToLower(filepath.Base(jar))
	matches, _ := filepath.Match(name, placeholderJar)
	target, _ := filepath.EvalSymlinks(jar)
	if matches || strings.Contains(name, "streaming") || filepath.Base(target) == placeholderJar {
		return true
	}
	archive, err := zip.OpenReader(jar)
	if err != nil {
		return false
	}
	defer archive.Close()
	_, err = fs.Stat(archive, "org/apache/hadoop/streaming/HadoopStreaming.class")
	return err == nil
}

// streaming is the main class of the streaming jar.
func (in *invocation) streaming(args []string) int {
	if len(args) > 0 {
		switch strings.ToLower(args[0]) {
		case "dumptb":
			return in.withStores(args[1:], fsshell.DumpTypedBytes)
		case "loadtb":
			return in.withStores(args[1:], fsshell.LoadTypedBytes)
		case "streamjob":
			args = args[1:]
		}
	}
	return in.runJob(args)
}
