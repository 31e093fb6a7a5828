package job

import (
	"context"
	"fmt"
	"strings"

	"gostream/internal/hadoop/config"
	"gostream/internal/store"
)

// inputs returns the paths and patterns in the -input values.
func (s *settings) inputs(values []string, where store.Config) ([]string, error) {
	stores := store.New(where)
	defer stores.Close()
	var inputs []string
	for _, value := range values {
		value = s.conf.Expand(value)
		s.checkExpanded("-input", value)
		pieces := cutAtCommas(value)
		// A list of URLs is no name, and is spared the request.
		if len(pieces) > 1 && !strings.Contains(value[len(pieces[0]):], "://") && exists(stores, s.inWorkingDir(value)) {
			pieces = []string{value}
		}
		for _, piece := range pieces {
			if piece == "" {
				return nil, fmt.Errorf("-input %s: one of these paths is empty", value)
			}
			inputs = append(inputs, s.inWorkingDir(piece))
		}
	}
	return inputs, s.err
}

// cutAtCommas cuts a list at the commas outside braces.
func cutAtCommas(list string) (pieces []string) {
	start, depth := 0, 0
	for i, c := range list {
		switch {
		case c == '{':
			depth++
		case c == '}':
			depth = max(depth-1, 0)
		case c == ',' && depth == 0:
			pieces, start = append(pieces, list[start:i]), i+1
		}
	}
	return append(pieces, list[start:])
}

// exists is false also if the store fails, which listing the input will then report.
func exists(stores *store.Stores, name string) bool {
	path, err := stores.Parse(name)
	if err == nil {
		_, err = stores.Stat(context.Background(), path)
	}
	return err == nil
}

// inWorkingDir starts a relative input or output in the job's working directory, if a property names one.
func (s *settings) inWorkingDir(path string) string {
	dir := s.word(workingDir)
	if dir == "" || path == "-" || strings.HasPrefix(path, "/") || strings.Contains(path, ":/") {
		return path
	}
	return strings.TrimSuffix(dir, "/") + "/" + path
}

func (s *settings) checkExpanded(option, path string) {
	if reference := config.FirstReference(path); reference != "" {
		s.warn("%s %s: %s has no value and stays as written; give it one with -D NAME=VALUE", option, path, reference)
	}
}
