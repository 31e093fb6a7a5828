package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"al.essio.dev/pkg/shellescape"
)

const (
	placeholderJar = "hadoop-streaming-" + hadoopVersion + ".jar"
	toolsDir       = "share/hadoop/tools/lib"
)

// jarDirs are where clients look for the streaming jar. dumbo and rmr2 know only the last, which is Hadoop 1's.
var jarDirs = []string{"lib", toolsDir, "contrib/streaming"}

// hadoopHome is `gostream hadoop-home DIR [-embed HOST:PORT]...`. Its output is meant for eval.
func (in *invocation) hadoopHome(args []string) int {
	dir, nameNodes, err := parseHomeArgs(args)
	if err != nil {
		return in.fail(exitFailure, "hadoop-home: %v\nusage: gostream hadoop-home DIR [-embed HOST:PORT]...", err)
	}
	home, err := filepath.Abs(dir)
	if err == nil {
		err = layOutHome(home)
	}
	if err == nil {
		err = declareEmbedded(home, nameNodes)
	}
	if err != nil {
		return in.fail(exitFailure, "hadoop-home: %v", err)
	}
	return in.print(fmt.Sprintf("export HADOOP_HOME=%s\nexport PATH=\"$HADOOP_HOME/bin:$PATH\"\n", shellescape.Quote(home)))
}

func parseHomeArgs(args []string) (dir string, nameNodes []string, err error) {
	for ; len(args) > 0; args = args[1:] {
		option, value, hasValue := strings.Cut(args[0], "=")
		switch {
		case option == "-embed" || option == "--embed":
			if !hasValue && len(args) > 1 {
				value, args = args[1], args[1:]
			}
			nameNode, err := parseNameNode(value)
			if err != nil {
				return "", nil, fmt.Errorf("-embed: %w", err)
			}
			nameNodes = append(nameNodes, nameNode)
		case dir != "" || strings.HasPrefix(option, "-"):
			return "", nil, fmt.Errorf("%s was not expected", args[0])
		default:
			dir = args[0]
		}
	}
	if dir == "" {
		return "", nil, errors.New("the folder is missing")
	}
	return dir, nameNodes, nil
}

// layOutHome changes nothing unless every command's name is free or already gostream's.
func layOutHome(home string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	for _, name := range hadoopCommands() {
		if path := filepath.Join(home, "bin", name); !mayReplace(path, self) {
			return fmt.Errorf("%s exists and is not a link to gostream; choose another folder", path)
		}
	}
	for _, dir := range append([]string{"bin", "sbin", "etc/hadoop"}, jarDirs...) {
		if err := os.MkdirAll(filepath.Join(home, dir), 0o777); err != nil {
			return err
		}
	}
	for _, name := range hadoopCommands() {
		if err := link(self, filepath.Join(home, "bin", name)); err != nil {
			return err
		}
	}
	for _, dir := range jarDirs {
		// Clients only look for the name, so a real jar serves as well.
		if err := createIfMissing(filepath.Join(home, dir, placeholderJar), "", 0o666); err != nil {
			return err
		}
	}
	for name, arguments := range daemonScripts() {
		script := "#!/bin/sh\n# gostream has no servers, so this only checks that none is configured.\n" +
			`exec "$(dirname "$0")/../bin/hdfs" --daemon ` + arguments + "\n"
		// Hadoop 1 kept them in bin, which is also what is put on PATH.
		for _, dir := range []string{"bin", "sbin"} {
			if err := createIfMissing(filepath.Join(home, dir, name), script, 0o777); err != nil {
				return err
			}
		}
	}
	return nil
}

// daemonScripts returns the scripts that start and stop Hadoop, each with its arguments for `hdfs --daemon`.
func daemonScripts() map[string]string {
	scripts := map[string]string{}
	for _, service := range []string{"all", "dfs", "yarn", "mapred", "balancer", "secure-dns"} {
		for _, action := range []string{"start", "stop"} {
			scripts[action+"-"+service+".sh"] = action + " " + service
		}
	}
	for _, name := range []string{"hadoop-daemon.sh", "hadoop-daemons.sh", "yarn-daemon.sh", "yarn-daemons.sh", "mr-jobhistory-daemon.sh"} {
		scripts[name] = `"$@"`
	}
	return scripts
}

func createIfMissing(path, content string, mode fs.FileMode) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, mode)
	if errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	_, err = file.WriteString(content)
	return errors.Join(err, file.Close())
}

// mayReplace also accepts a link to an earlier gostream, which may since have been moved.
func mayReplace(path, self string) bool {
	target, err := os.Readlink(path)
	return errors.Is(err, fs.ErrNotExist) || target == self || strings.HasPrefix(filepath.Base(target), "gostream")
}

func link(target, path string) error {
	if current, _ := os.Readlink(path); current == target {
		return nil
	}
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.Symlink(target, path)
}
