package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"gostream/internal/store"
)

// embedFile, in a home, lists the name nodes that are the embedded store, one
// to a line. It is no part of the configuration folder, which scripts often replace.
const embedFile = "etc/embedded-namenodes"

// parseNameNode reads the value of -embed.
func parseNameNode(text string) (string, error) {
	authority := strings.TrimSuffix(strings.TrimPrefix(text, "hdfs://"), "/")
	if !regexp.MustCompile(`^(\w[\w.-]*|\[[[:xdigit:]:.]+\])(:\d{1,5})?$`).MatchString(authority) {
		return "", fmt.Errorf("%q is not HOST:PORT", text)
	}
	return store.NameNodeAddress(authority), nil
}

// findEmbedded also asks the command's own home, since a script may set HADOOP_HOME to that of its author.
func (in *invocation) findEmbedded(asHadoop bool) (err error) {
	homes := []string{os.Getenv("HADOOP_HOME")}
	if asHadoop {
		homes = append(homes, in.commandHome())
	}
	in.embedded, err = readEmbedded(homes...)
	return err
}

// readEmbedded returns the name nodes that any of the homes declares. An empty or missing home declares none.
func readEmbedded(homes ...string) (nameNodes []string, err error) {
	for _, home := range slices.Compact(homes) {
		if home == "" {
			continue
		}
		file := filepath.Join(home, embedFile)
		text, err := os.ReadFile(file)
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) && !errors.Is(err, fs.ErrPermission) {
			return nil, err
		}
		for word := range strings.FieldsSeq(strings.TrimPrefix(string(text), "\ufeff")) {
			nameNode, err := parseNameNode(word)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", file, err)
			}
			nameNodes = append(nameNodes, nameNode)
		}
	}
	return nameNodes, nil
}

// declareEmbedded adds name nodes to a home's list.
func declareEmbedded(home string, nameNodes []string) error {
	if len(nameNodes) == 0 {
		return nil
	}
	earlier, err := readEmbedded(home)
	if err != nil {
		return err
	}
	all := slices.Compact(slices.Sorted(slices.Values(append(earlier, nameNodes...))))
	if slices.Equal(all, earlier) { // a command that runs meanwhile must not find the file empty
		return nil
	}
	return os.WriteFile(filepath.Join(home, embedFile), []byte(strings.Join(all, "\n")+"\n"), 0o666)
}
