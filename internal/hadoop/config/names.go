package config

import (
	"cmp"
	"slices"
	"sync"
)

// CurrentName returns the name that replaced an old one, and any other name as it is.
func CurrentName(name string) string { return cmp.Or(replacements()[name], name) }

// OldNames returns the names that current replaced, in order.
func OldNames(current string) []string {
	var names []string
	for old, name := range replacements() {
		if name == current {
			names = append(names, old)
		}
	}
	slices.Sort(names)
	return names
}

var replacements = sync.OnceValue(func() map[string]string {
	return map[string]string{
		"dfs.block.size":                            "dfs.blocksize",
		"fs.default.name":                           "fs.defaultFS",
		"io.sort.factor":                            "mapreduce.task.io.sort.factor",
		"io.sort.mb":                                "mapreduce.task.io.sort.mb",
		"key.value.separator.in.input.line":         "mapreduce.input.keyvaluelinerecordreader.key.value.separator",
		"map.output.key.field.separator":            "mapreduce.map.output.key.field.separator",
		"map.output.key.value.fields.spec":          "mapreduce.fieldsel.map.output.key.value.fields.spec",
		"mapred.binary.partitioner.left.offset":     "mapreduce.partition.binarypartitioner.left.offset",
		"mapred.binary.partitioner.right.offset":    "mapreduce.partition.binarypartitioner.right.offset",
		"mapred.cache.archives":                     "mapreduce.job.cache.archives",
		"mapred.cache.files":                        "mapreduce.job.cache.files",
		"mapred.compress.map.output":                "mapreduce.map.output.compress",
		"mapred.data.field.separator":               "mapreduce.fieldsel.data.field.separator",
		"mapred.input.dir":                          "mapreduce.input.fileinputformat.inputdir",
		"mapred.input.dir.recursive":                "mapreduce.input.fileinputformat.input.dir.recursive",
		"mapred.input.pathFilter.class":             "mapreduce.input.pathFilter.class",
		"mapred.job.map.memory.mb":                  "mapreduce.map.memory.mb",
		"mapred.job.name":                           "mapreduce.job.name",
		"mapred.job.priority":                       "mapreduce.job.priority",
		"mapred.job.queue.name":                     "mapreduce.job.queuename",
		"mapred.job.reduce.memory.mb":               "mapreduce.reduce.memory.mb",
		"mapred.line.input.format.linespermap":      "mapreduce.input.lineinputformat.linespermap",
		"mapred.linerecordreader.maxlength":         "mapreduce.input.linerecordreader.line.maxlength",
		"mapred.map.child.env":                      "mapreduce.map.env",
		"mapred.map.max.attempts":                   "mapreduce.map.maxattempts",
		"mapred.map.output.compression.codec":       "mapreduce.map.output.compress.codec",
		"mapred.map.tasks":                          "mapreduce.job.maps",
		"mapred.map.tasks.speculative.execution":    "mapreduce.map.speculative",
		"mapred.mapoutput.key.class":                "mapreduce.map.output.key.class",
		"mapred.mapoutput.value.class":              "mapreduce.map.output.value.class",
		"mapred.mapper.regex":                       "mapreduce.mapper.regex",
		"mapred.mapper.regex.group":                 "mapreduce.mapper.regexmapper..group",
		"mapred.max.map.failures.percent":           "mapreduce.map.failures.maxpercent",
		"mapred.max.reduce.failures.percent":        "mapreduce.reduce.failures.maxpercent",
		"mapred.max.split.size":                     "mapreduce.input.fileinputformat.split.maxsize",
		"mapred.min.split.size":                     "mapreduce.input.fileinputformat.split.minsize",
		"mapred.output.compress":                    "mapreduce.output.fileoutputformat.compress",
		"mapred.output.compression.codec":           "mapreduce.output.fileoutputformat.compress.codec",
		"mapred.output.compression.type":            "mapreduce.output.fileoutputformat.compress.type",
		"mapred.output.key.class":                   "mapreduce.job.output.key.class",
		"mapred.output.key.comparator.class":        "mapreduce.job.output.key.comparator.class",
		"mapred.output.value.class":                 "mapreduce.job.output.value.class",
		"mapred.output.value.groupfn.class":         "mapreduce.job.output.group.comparator.class",
		"mapred.reduce.child.env":                   "mapreduce.reduce.env",
		"mapred.reduce.max.attempts":                "mapreduce.reduce.maxattempts",
		"mapred.reduce.tasks":                       "mapreduce.job.reduces",
		"mapred.reduce.tasks.speculative.execution": "mapreduce.reduce.speculative",
		"mapred.skip.map.max.skip.records":          "mapreduce.map.skip.maxrecords",
		"mapred.skip.reduce.max.skip.groups":        "mapreduce.reduce.skip.maxgroups",
		"mapred.task.timeout":                       "mapreduce.task.timeout",
		"mapred.text.key.comparator.options":        "mapreduce.partition.keycomparator.options",
		"mapred.text.key.partitioner.options":       "mapreduce.partition.keypartitioner.options",
		"mapred.textoutputformat.separator":         "mapreduce.output.textoutputformat.separator",
		"mapred.working.dir":                        "mapreduce.job.working.dir",
		"mapreduce.combine.class":                   "mapreduce.job.combine.class",
		"mapreduce.inputformat.class":               "mapreduce.job.inputformat.class",
		"mapreduce.map.class":                       "mapreduce.job.map.class",
		"mapreduce.outputformat.class":              "mapreduce.job.outputformat.class",
		"mapreduce.partitioner.class":               "mapreduce.job.partitioner.class",
		"mapreduce.reduce.class":                    "mapreduce.job.reduce.class",
		"reduce.output.key.value.fields.spec":       "mapreduce.fieldsel.reduce.output.key.value.fields.spec",
		"total.order.partitioner.path":              "mapreduce.totalorderpartitioner.path",
	}
})
