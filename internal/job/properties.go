package job

// The properties that are read, by their current names.
const (
	jobName      = "mapreduce.job.name"
	jobMaps      = "mapreduce.job.maps"
	jobReduces   = "mapreduce.job.reduces"
	defaultFS    = "fs.defaultFS"
	cacheFiles   = "mapreduce.job.cache.files"
	cacheArchive = "mapreduce.job.cache.archives"
	tmpFiles     = "tmpfiles"
	tmpArchives  = "tmparchives"
	workingDir   = "mapreduce.job.working.dir"
	inputDir     = "mapreduce.input.fileinputformat.inputdir"

	adminEnv  = "mapreduce.admin.user.env"
	childEnv  = "mapred.child.env"
	mapEnv    = "mapreduce.map.env"
	reduceEnv = "mapreduce.reduce.env"

	mapperClass      = "mapred.mapper.class"
	combinerClass    = "mapred.combiner.class"
	reducerClass     = "mapred.reducer.class"
	partitionerClass = "mapred.partitioner.class"

	skipRecords       = "mapreduce.map.skip.maxrecords"
	taskTimeout       = "mapreduce.task.timeout"
	mapAttempts       = "mapreduce.map.maxattempts"
	mapSpeculative    = "mapreduce.map.speculative"
	reduceSpeculative = "mapreduce.reduce.speculative"
	reduceAttempts    = "mapreduce.reduce.maxattempts"
	mapFailures       = "mapreduce.map.failures.maxpercent"
	reduceFailures    = "mapreduce.reduce.failures.maxpercent"
	exitIsFailure     = "stream.non.zero.exit.is.failure"
	reporterPrefix    = "stream.stderr.reporter.prefix"
	environmentLength = "stream.jobconf.truncate.limit"

	blockSize         = "fs.local.block.size"
	minSplit          = "mapreduce.input.fileinputformat.split.minsize"
	maxSplit          = "mapreduce.input.fileinputformat.split.maxsize"
	recursive         = "mapreduce.input.fileinputformat.input.dir.recursive"
	ignoreSubdirs     = "mapreduce.input.fileinputformat.input.dir.nonrecursive.ignore.subdirs"
	maxLineLength     = "mapreduce.input.linerecordreader.line.maxlength"
	recordDelimiter   = "textinputformat.record.delimiter"
	keyValueSeparator = "mapreduce.input.keyvaluelinerecordreader.key.value.separator"
	linesPerMap       = "mapreduce.input.lineinputformat.linespermap"
	recordLength      = "fixedlengthinputformat.record.length"
	onlyAvroNames     = "avro.mapred.ignore.inputs.without.extension"
	readerClass       = "stream.recordreader.class"
	xmlBegin          = "stream.recordreader.begin"
	xmlEnd            = "stream.recordreader.end"
	xmlSlow           = "stream.recordreader.slowmatch"
	xmlMaxRecord      = "stream.recordreader.maxrec"
	xmlLookahead      = "stream.recordreader.lookahead"

	mapInput              = "stream.map.input"
	mapInputSeparator     = "stream.map.input.field.separator"
	mapInputIgnoreKey     = "stream.map.input.ignoreKey"
	mapOutput             = "stream.map.output"
	mapOutputSeparator    = "stream.map.output.field.separator"
	mapOutputKeyFields    = "stream.num.map.output.key.fields"
	reduceInput           = "stream.reduce.input"
	reduceInputSeparator  = "stream.reduce.input.field.separator"
	reduceOutput          = "stream.reduce.output"
	reduceOutputSeparator = "stream.reduce.output.field.separator"
	reduceOutputKeyFields = "stream.num.reduce.output.key.fields"

	keyFieldSeparator  = "mapreduce.map.output.key.field.separator"
	partitionerOptions = "mapreduce.partition.keypartitioner.options"
	partitionKeyFields = "num.key.fields.for.partition"
	binaryLeft         = "mapreduce.partition.binarypartitioner.left.offset"
	binaryRight        = "mapreduce.partition.binarypartitioner.right.offset"
	comparatorClass    = "mapreduce.job.output.key.comparator.class"
	comparatorOptions  = "mapreduce.partition.keycomparator.options"
	groupingClass      = "mapreduce.job.output.group.comparator.class"
	combinerGrouping   = "mapreduce.job.combiner.group.comparator.class"

	selectionSeparator = "mapreduce.fieldsel.data.field.separator"
	mapSelection       = "mapreduce.fieldsel.map.output.key.value.fields.spec"
	reduceSelection    = "mapreduce.fieldsel.reduce.output.key.value.fields.spec"
	mapperRegex        = "mapreduce.mapper.regex"
	mapperRegexGroup   = "mapreduce.mapper.regexmapper..group"
	maxUniqueValues    = "aggregate.max.num.unique.values"

	outputSeparator   = "mapreduce.output.textoutputformat.separator"
	compress          = "mapreduce.output.fileoutputformat.compress"
	compressCodec     = "mapreduce.output.fileoutputformat.compress.codec"
	compressType      = "mapreduce.output.fileoutputformat.compress.type"
	compressBlockSize = "io.seqfile.compress.blocksize"
	markSuccess       = "mapreduce.fileoutputcommitter.marksuccessfuljobs"
)

// readProperties lists the constants above.
func readProperties() []string {
	return []string{
		jobName, jobMaps, jobReduces, defaultFS, cacheFiles, cacheArchive, tmpFiles, tmpArchives, workingDir, inputDir,
		adminEnv, childEnv, mapEnv, reduceEnv,
		mapperClass, combinerClass, reducerClass, partitionerClass,
		skipRecords, taskTimeout, mapAttempts, reduceAttempts, mapFailures, reduceFailures, mapSpeculative, reduceSpeculative,
		exitIsFailure, reporterPrefix, environmentLength,
		blockSize, minSplit, maxSplit, recursive, ignoreSubdirs, maxLineLength, recordDelimiter, keyValueSeparator,
		linesPerMap, recordLength, onlyAvroNames, readerClass, xmlBegin, xmlEnd, xmlSlow, xmlMaxRecord, xmlLookahead,
		mapInput, mapInputSeparator, mapInputIgnoreKey, mapOutput, mapOutputSeparator, mapOutputKeyFields,
		reduceInput, reduceInputSeparator, reduceOutput, reduceOutputSeparator, reduceOutputKeyFields,
		keyFieldSeparator, partitionerOptions, partitionKeyFields, binaryLeft, binaryRight,
		comparatorClass, comparatorOptions, groupingClass, combinerGrouping,
		selectionSeparator, mapSelection, reduceSelection, mapperRegex, mapperRegexGroup, maxUniqueValues,
		outputSeparator, compress, compressCodec, compressType, compressBlockSize, markSuccess,
	}
}
