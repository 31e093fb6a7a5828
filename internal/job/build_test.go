package job

import (
	"bytes"
	"encoding/gob"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"gostream/internal/codec"
	"gostream/internal/format"
	"gostream/internal/hadoop/config"
	"gostream/internal/hadoop/seqfile"
	"gostream/internal/hadoop/stock"
)

const (
	byKeyFields    = library + "KeyFieldBasedPartitioner"
	withComparator = comparatorClass + "=" + library + "KeyFieldBasedComparator"
)

func request(steps ...StepOptions) Request {
	return Request{Steps: steps, Inputs: []string{"in"}, Output: "out"}
}

// with returns step, with commands for its programs and with more -D options.
func with(step StepOptions, defines ...string) StepOptions {
	if step.Mapper == "" {
		step.Mapper = "cat"
	}
	step.Define = defines
	return step
}

func build(t *testing.T, r Request) Workflow {
	t.Helper()
	w, err := Build(r)
	if err != nil {
		t.Fatal(err)
	}
	return w
}

func buildStep(t *testing.T, step StepOptions, defines ...string) *Step {
	t.Helper()
	return build(t, request(with(step, defines...))).Steps[0]
}

func writeConf(t *testing.T, path string, pairs ...string) string {
	t.Helper()
	text := "<configuration>"
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		text += "<property><name>" + name + "</name><value>" + value + "</value></property>"
	}
	if err := os.WriteFile(path, []byte(text+"</configuration>"), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func equal(t *testing.T, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func TestDefaults(t *testing.T) {
	j := build(t, request(StepOptions{})).Steps[0]
	equal(t, []Program{j.Mapper, j.Combiner, j.Reducer}, []Program{{Class: stock.IdentityMapper}, {}, {Class: stock.IdentityReducer}})
	equal(t, j.Input, format.Input{BlockSize: 32 << 20, Maps: 1})
	equal(t, j.MapIn, format.Pipe{Separator: []byte("\t"), IgnoreKey: true})
	equal(t, []any{j.Reducers, j.MarkSuccess, j.IgnoreExitCode, j.ReporterPrefix, j.MapPolicy, len(j.Warnings)}, []any{1, true, false, "reporter:", Policy{}, 0})
}

func TestPrecedence(t *testing.T) {
	site := t.TempDir()
	writeConf(t, filepath.Join(site, "mapred-site.xml"), "mapreduce.job.reduces=2")
	r := request(StepOptions{})
	r.Site = Site{ConfDir: site}
	step := &r.Steps[0]
	for i, stronger := range []func(){
		func() {},
		func() { r.Site.AsHadoop = true },
		func() { step.Conf = []string{writeConf(t, filepath.Join(site, "job.xml"), "mapred.reduce.tasks=3")} },
		func() { step.Define = []string{"mapreduce.job.reduces=9", "mapred.reduce.tasks=${n}", "n= 0x4"} },
		func() { step.JobConf = []string{"mapred.reduce.tasks=5"} },
		func() { step.NumReduceTasks = "06" },
	} {
		stronger()
		equal(t, build(t, r).Steps[0].Reducers, i+1)
	}
	step.Reducer, step.Combiner = "NONE", "cat"
	j := build(t, r).Steps[0]
	equal(t, []any{j.Reducers, j.Combiner, j.Reducer.Command}, []any{0, Program{}, ""})
}

func TestPrograms(t *testing.T) {
	j := buildStep(t, StepOptions{Reducer: "Aggregate", Combiner: "cat", Partitioner: "part.py ${x}"}, "x=1")
	equal(t, []any{j.Reducer.Class, j.Combiner, j.PartitionerCommand}, []any{stock.AggregateReducer, Program{}, "part.py ${x}"})
	j = buildStep(t, StepOptions{Reducer: "com.example.Absent", Combiner: "aggregate", Partitioner: library + "TotalOrderPartitioner"})
	equal(t, []any{j.Reducer.Command, j.Combiner.Class, j.TotalOrder}, []any{"com.example.Absent", stock.AggregateCombiner, true})
	j = buildStep(t, StepOptions{}, "mapred.task.timeout=1500", "mapred.map.max.attempts=3", reduceFailures+"=10")
	equal(t, []any{j.Timeout, j.MapPolicy, j.ReducePolicy}, []any{1500 * time.Millisecond, Policy{MaxAttempts: 3}, Policy{MaxFailedPercent: 10}})
}

func TestPipes(t *testing.T) {
	j := buildStep(t, StepOptions{}, mapOutputSeparator+"=\x01\xff", mapOutputKeyFields+"=2")
	equal(t, j.MapOut, format.Pipe{Separator: []byte("\x01\xff"), KeyFields: 2})
	equal(t, j.CombineOut, format.Pipe{Separator: []byte("\t"), KeyFields: 1})
	equal(t, buildStep(t, StepOptions{}, mapOutputKeyFields+"=2").CombineOut.KeyFields, 2)
	equal(t, buildStep(t, StepOptions{}, reduceOutput+"=keyonlytext").CombineOut.Kind, format.PipeText)
	equal(t, buildStep(t, StepOptions{}, mapOutput+"=keyonlytext").ReduceIn.Kind, format.PipeKeyOnly)
	equal(t, buildStep(t, StepOptions{IO: "keyonlytext"}).MapIn, format.Pipe{Separator: []byte("\t"), IgnoreKey: true})
	equal(t, buildStep(t, StepOptions{IO: "keyonlytext", InputFormat: "KeyValueTextInputFormat"}).MapIn.Kind, format.PipeKeyOnly)
	equal(t, buildStep(t, StepOptions{IO: "TypedBytes"}, mapInput+"=text").MapIn, format.Pipe{Kind: format.PipeTypedBytes, Separator: []byte("\t")})
	equal(t, buildStep(t, StepOptions{InputFormat: library + "NLineInputFormat"}).MapIn.IgnoreKey, false)
}

func TestFormats(t *testing.T) {
	j := buildStep(t, StepOptions{InputFormat: "TextInputFormat", InputReader: "StreamXmlRecordReader,begin=<r t=,end=</r>,maxrec=10"})
	equal(t, []any{j.Input.Kind, j.Input.XML}, []any{format.XML, format.XMLMarks{Begin: "<r t=", End: "</r>", MaxRecord: 10, Lookahead: 20}})
	equal(t, buildStep(t, StepOptions{InputFormat: "KeyValueTextInputFormat"}, keyValueSeparator+"=→x").Input.KeyValueSeparator, []byte("→"))
	equal(t, buildStep(t, StepOptions{}, minSplit+"=128m", maxSplit+"=-1").Input, format.Input{CutHeaded: true, MinSplit: 128 << 20, BlockSize: 32 << 20, Maps: 1})

	equal(t, buildStep(t, StepOptions{}, compressCodec+"=com.example.Unused").OutputFormat.Codec, codec.Codec(""))
	equal(t, buildStep(t, StepOptions{}, compress+"=TRUE", compressType+"=NONE").OutputFormat.Codec, codec.Deflate)
	sequence := StepOptions{OutputFormat: "org.apache.hadoop.mapred.SequenceFileOutputFormat"}
	out := buildStep(t, sequence, compress+"=true", compressType+"=BLOCK", compressCodec+"=org.apache.hadoop.io.compress.GzipCodec").OutputFormat
	equal(t, []any{out.Codec, out.Compression, out.BlockSize}, []any{codec.Gzip, seqfile.Block, 1_000_000})
}

func TestCompressOption(t *testing.T) {
	r := request(with(StepOptions{}))
	for name, want := range map[string]codec.Codec{"gz": codec.Gzip, ".zst": codec.Zstd, "BZip2": codec.BZip2, "none": ""} {
		r.Delivery.Compress = name
		equal(t, build(t, r).Steps[0].OutputFormat.Codec, want)
	}
	// Each of these promises more than its codec writes.
	for _, name := range []string{"bgz", "tgz", "tar.gz", "xz"} {
		r.Delivery.Compress = name
		if _, err := Build(r); err == nil || !strings.Contains(err.Error(), "is none of") {
			t.Errorf("-compress %s: got %v", name, err)
		}
	}
}

func TestErrors(t *testing.T) {
	for want, step := range map[string]StepOptions{
		"-D a.b: expected NAME=VALUE":                        with(StepOptions{}, "a.b"),
		`mapred.reduce.tasks: "two" is not a whole number`:   with(StepOptions{}, "mapred.reduce.tasks=two"),
		"-numReduceTasks: -1 is too small":                   {NumReduceTasks: "-1"},
		"the most is 100000":                                 {NumReduceTasks: "100001"},
		"-conf: open absent.xml":                             {Generic: Generic{Conf: []string{"absent.xml"}}},
		"-inputformat : class not found : com.example.Input": {InputFormat: "com.example.Input"},
		"did you mean TextOutputFormat?":                     {OutputFormat: "org.apache.hadoop.mapred.TextOutputFromat"},
		"-inputreader needs both marks":                      {InputReader: "StreamXmlRecordReader,begin=<a>"},
		"needs -D fixedlengthinputformat.record.length":      {InputFormat: "FixedLengthInputFormat"},
		`-io: "json" is none of`:                             {IO: "json"},
		"Compression codec com.example.Lzo was not found":    with(StepOptions{}, compress+"=true", compressCodec+"=com.example.Lzo"),
		"class not found : com.example.Absent":               with(StepOptions{}, comparatorClass+"=com.example.Absent"),
		comparatorOptions + ": ":                             with(StepOptions{}, withComparator, comparatorOptions+"=-kx"),
		partitionerOptions + ": ":                            with(StepOptions{Partitioner: byKeyFields, NumReduceTasks: "2"}, partitionerOptions+"=-kx"),
	} {
		if _, err := Build(request(StepOptions{}, step)); err == nil || !strings.HasPrefix(err.Error(), "step 2: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestWarnings(t *testing.T) {
	for want, step := range map[string]StepOptions{
		"did you mean stream.num.map.output.key.fields?":  with(StepOptions{}, "stream.num.map.output.key.field=2"),
		"did you mean mapreduce.job.reduces?":             with(StepOptions{}, "mapreduce.reduce.tasks=2"),
		"did you mean stream.map.input.ignoreKey?":        with(StepOptions{}, "steram.map.input.ignorekey=true"),
		"add -D stream.num.map.output.key.fields=2":       with(StepOptions{}, withComparator, comparatorOptions+"=-k2,2"),
		"add -D stream.num.map.output.key.fields=3":       with(StepOptions{Partitioner: byKeyFields}, partitionerOptions+"=-k3,3"),
		"without -partitioner " + byKeyFields:             with(StepOptions{}, partitionerOptions+"=-k1,1", partitionKeyFields+"=1"),
		"mapred.text.key.comparator.options does nothing": with(StepOptions{}, "mapred.text.key.comparator.options=-n"),
		"set mapreduce.map.output.key.field.separator to": with(StepOptions{Partitioner: byKeyFields}, mapOutputSeparator+"=,", mapOutputKeyFields+"=2", withComparator, comparatorOptions+"=-k2,2", partitionKeyFields+"=1"),
		"-t, is ignored":                                   with(StepOptions{}, withComparator, comparatorOptions+"=-t, -k1,1"),
		"will fail with more than one reducer":             with(StepOptions{Partitioner: byKeyFields}, partitionerOptions+"=-kx"),
		`write stream.map.output.field.separator=$'\t'`:    with(StepOptions{}, mapOutputSeparator+`=\t`),
		"give -D stream.reduce.output=keyonlytext":         with(StepOptions{}, "mapred.textoutputformat.separator="),
		`"yes" is neither true nor false, so it is taken `: with(StepOptions{}, compress+"=yes"),
	} {
		if got := build(t, request(step)).Steps[0].Warnings; len(got) != 1 || !strings.Contains(got[0], want) {
			t.Errorf("got %q, want one warning with %q", got, want)
		}
	}
}

func TestNoWarnings(t *testing.T) {
	j := buildStep(t, StepOptions{Partitioner: byKeyFields},
		"my.job.name=x", "app.sort.mb=1", "bins=3", "map.count=1", "stream.name=x",
		"mapreduce.job.tags=x", "mapreduce.am.max-attempts=1", "mapred.job.queue.name=x", "mapreduce.map.memory.mb=1",
		"mapreduce.job.output.key.class=x", "mapreduce.map.output.compress=true", "mapred.child.java.opts=x", "fs.s3a.block.size=1",
		withComparator, keyFieldSeparator+"=.", comparatorOptions+"=-k2,2", partitionerOptions+"=-k1,3", mapOutputSeparator+`=\`)
	equal(t, j.Warnings, []string(nil))
}

func TestPaths(t *testing.T) {
	r := request(with(StepOptions{}, "bins=0.1", "years=2020,2021"), StepOptions{})
	r.Inputs, r.Output, r.Header = []string{"a,b/{c,{d,e}},y{${years}}", "é{x,y"}, "histo_${bins}", true
	w := build(t, r)
	equal(t, w.Steps[0].Inputs, []string{"a", "b/{c,{d,e}}", "y{2020,2021}", "é{x,y"})
	equal(t, []any{w.Steps[0].Output, w.Steps[1].Output, w.Steps[1].Inputs}, []any{"", "histo_0.1", []string(nil)})
	equal(t, []bool{w.Steps[0].Input.Header, w.Steps[1].Input.Header}, []bool{true, false})

	r.Inputs = []string{"a,"}
	if _, err := Build(r); err == nil {
		t.Error("an empty piece, as an unset variable leaves it, was accepted")
	}
}

func TestShipments(t *testing.T) {
	r := request(with(StepOptions{}, "mapred.cache.files=/c/x#y"))
	r.Site.AsHadoop = true
	r.Files = []string{"./job/m.py,data/v7.txt#current, tree/", "hdfs:///lib/a.zip"}
	r.File, r.Archives, r.CacheArchives = []string{"job/m.py"}, []string{"env.tgz#env"}, []string{"/set.tar#set"}
	equal(t, build(t, r).Ship, []Shipment{
		{Source: "hdfs:///set.tar", Name: "set", Unpack: true},
		{Source: "hdfs:///c/x", Name: "y"},
		{Source: "job/m.py", Name: "m.py"},
		{Source: "data/v7.txt", Name: "current"},
		{Source: "tree/", Name: "tree"},
		{Source: "hdfs:///lib/a.zip", Name: "a.zip"},
		{Source: "env.tgz", Name: "env", Unpack: true},
	})
	for files, want := range map[string]string{"other/m.py": "both be shipped as m.py", "a#../b": "plain file name", "a#..": "plain file name"} {
		r.Files = []string{files}
		if _, err := Build(r); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("-files %s: got %v, want %q", files, err, want)
		}
	}
}

func TestSite(t *testing.T) {
	dir := t.TempDir()
	writeConf(t, filepath.Join(dir, "core-site.xml"), "fs.default.name=hdfs://prod", "fs.s3a.secret.key=hunter22")
	writeConf(t, filepath.Join(dir, "hdfs-site.xml"), "dfs.nameservices=prod")
	writeConf(t, filepath.Join(dir, "mapred-site.xml"), "mapreduce.job.reducers=3", comparatorOptions+"=-n", compress+"=no", compressCodec+"=com.hadoop.Lzo")
	r := request(StepOptions{}, with(StepOptions{}, "fs.s3a.endpoint=x"))

	r.Site = Site{ConfDir: dir}
	w := build(t, r)
	equal(t, []string{w.Stores.DefaultFS, w.Stores.Properties["dfs.nameservices"], w.Stores.Properties["fs.s3a.endpoint"]}, []string{"file:///", "prod", "x"})

	r.Site.AsHadoop = true
	w = build(t, r)
	j := w.Steps[0]
	equal(t, []any{w.Stores.DefaultFS, w.Stores.Properties["fs.s3a.secret.key"], j.Warnings}, []any{"hdfs://prod", "hunter22", []string(nil)})
	if strings.Contains(strings.Join(j.Environ(nil, mapTask()), "\n"), "hunter22") || !slices.Contains(j.Secrets(), "fs.s3a.secret.key=hunter22") {
		t.Error("the site's secret must be known to the masker and not to tasks")
	}

	r.Site.ConfDir = filepath.Join(dir, "absent")
	equal(t, build(t, r).Stores.DefaultFS, "hdfs:///")
	r.Steps[0].FS = "local"
	equal(t, build(t, r).Stores.DefaultFS, "file:///")
	r.Steps[1].FS = "namenode:8020"
	if _, err := Build(r); err == nil || !strings.Contains(err.Error(), "-fs differs between steps") {
		t.Errorf("two default file systems gave %v", err)
	}
}

func TestJobSurvivesGob(t *testing.T) {
	j := buildStep(t, StepOptions{Partitioner: byKeyFields}, withComparator, comparatorOptions+"=-k1,1nr", partitionKeyFields+"=1", environmentLength+"=0")
	var wire bytes.Buffer
	var received Step
	if err := gob.NewEncoder(&wire).Encode(j); err != nil {
		t.Fatal(err)
	}
	if err := gob.NewDecoder(&wire).Decode(&received); err != nil {
		t.Fatal(err)
	}
	equal(t, &received, j)
}

func TestPropertiesAreListedAndDocumented(t *testing.T) {
	source, err := os.ReadFile("properties.go")
	if err != nil {
		t.Fatal(err)
	}
	manual, err := os.ReadFile("../../docs/options.md")
	if err != nil {
		t.Fatal(err)
	}
	constants := regexp.MustCompile(`= "(.+)"`).FindAllSubmatch(source, -1)
	equal(t, len(constants), len(readProperties()))
	for _, constant := range constants {
		name := string(constant[1])
		if !slices.Contains(readProperties(), name) || config.CurrentName(name) != name {
			t.Errorf("%s is an old name, or readProperties lacks it", name)
		}
		for _, spelling := range append(config.OldNames(name), name) {
			if !bytes.Contains(manual, []byte("`"+spelling+"`")) {
				t.Errorf("docs/options.md lacks %s", spelling)
			}
		}
	}
}

func FuzzBuild(f *testing.F) {
	f.Add(uint8(3), "2", "a,{b,c}", "StreamXmlRecordReader,begin=a,end=b", "a#b,c")
	f.Fuzz(func(t *testing.T, property uint8, value, input, reader, files string) {
		t.Setenv("GOSTREAM_HDFS_ROOT", t.TempDir())
		names := readProperties()
		r := request(with(StepOptions{InputReader: reader, Partitioner: byKeyFields}, withComparator, names[int(property)%len(names)]+"="+value))
		r.Inputs, r.Files = []string{input}, []string{files}
		w, err := Build(r)
		if err != nil {
			return
		}
		j := w.Steps[0]
		if j.Reducers < 0 || j.Reducers > MaxReducers || j.Input.BlockSize < 1 || j.MapOut.KeyFields < 1 || len(j.MapOut.Separator) == 0 || j.Timeout < 0 {
			t.Errorf("accepted %+v", j)
		}
		if !strings.Contains(input, "${") && strings.Join(j.Inputs, ",") != input {
			t.Errorf("-input %q became %q", input, j.Inputs)
		}
	})
}
