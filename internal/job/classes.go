package job

import (
	"maps"
	"slices"
	"strings"

	"gostream/internal/suggest"
)

const apache = "org.apache.hadoop."

// apacheClasses lists, by package, the formats, partitioners, comparators and
// codecs that Apache Hadoop ships. Vendors add classes of the same simple names
// to other packages, and those behave differently.
var apacheClasses = [...]struct{ pkg, names string }{
	{"mapred", `FixedLengthInputFormat KeyValueTextInputFormat SequenceFileAsBinaryInputFormat SequenceFileAsTextInputFormat
		SequenceFileInputFormat TextInputFormat MapFileOutputFormat SequenceFileAsBinaryOutputFormat SequenceFileOutputFormat TextOutputFormat`},
	{"mapred.lib", `CombineSequenceFileInputFormat CombineTextInputFormat NLineInputFormat
		MultipleSequenceFileOutputFormat MultipleTextOutputFormat NullOutputFormat
		BinaryPartitioner HashPartitioner KeyFieldBasedComparator KeyFieldBasedPartitioner TotalOrderPartitioner`},
	{"mapreduce.lib.input", `CombineSequenceFileInputFormat CombineTextInputFormat FixedLengthInputFormat KeyValueTextInputFormat
		NLineInputFormat SequenceFileAsBinaryInputFormat SequenceFileAsTextInputFormat SequenceFileInputFormat TextInputFormat`},
	{"mapreduce.lib.output", `MapFileOutputFormat NullOutputFormat SequenceFileAsBinaryOutputFormat SequenceFileOutputFormat TextOutputFormat`},
	{"mapreduce.lib.partition", `BinaryPartitioner HashPartitioner KeyFieldBasedComparator KeyFieldBasedPartitioner TotalOrderPartitioner`},
	{"streaming", `AutoInputFormat StreamInputFormat StreamXmlRecordReader`},
	{"streaming.mapreduce", `StreamInputFormat StreamXmlRecordReader`},
	{"io", `Text$Comparator`},
	{"io.compress", `BZip2Codec DefaultCodec DeflateCodec GzipCodec Lz4Codec SnappyCodec ZStandardCodec`},
}

// fullNames returns the classes of Apache Hadoop that have a simple name, the one for streaming first.
func fullNames(simple string) []string {
	var names []string
	for _, p := range apacheClasses {
		if slices.Contains(strings.Fields(p.names), simple) {
			names = append(names, apache+p.pkg+"."+simple)
		}
	}
	return names
}

func withoutPackage(class string) string { return class[strings.LastIndexByte(class, '.')+1:] }

// simpleName takes the package off one of apacheClasses, whose old and new
// versions mean the same here. Any other name stays whole.
func simpleName(class string) string {
	if simple := withoutPackage(class); simple != class && slices.Contains(fullNames(simple), class) {
		return simple
	}
	return class
}

// chooseClass returns what class stands for in known, which is keyed by simple names.
func chooseClass[T any](s *settings, option, class string, known map[string]T) T {
	choice, ok := known[simpleName(class)]
	if !ok {
		s.fail("%s : class not found : %s\n%s", option, class, classAdvice(class, slices.Sorted(maps.Keys(known))))
	}
	return choice
}

func classAdvice(class string, known []string) string {
	simple := withoutPackage(class)
	if namesakes := fullNames(simple); len(namesakes) > 0 && slices.Contains(known, simple) {
		return "gostream has Apache's " + namesakes[0] + ", which may not behave like this class; name that one if it is what you mean"
	}
	if strings.HasPrefix(class, apache) {
		class = simple
	}
	if near, ok := suggest.Nearest(class, known); ok {
		return "did you mean " + near + "?"
	}
	return "gostream runs no Java; it has " + strings.Join(known, ", ")
}
