// Package sort orders more records than fit in memory.
//
// Writers turn each record into a sort key whose plain byte order is the order
// wanted, and collect those in a buffer. A full buffer is sorted into a run,
// which stays in memory while there is room and goes to disk when there is
// not. Merge reads one partition of all runs back as a single stream.
//
// A merge can be saved as one run of checksummed blocks, and stretches of many
// saved runs fetched and merged again.
//
// The order is total, so the stream never depends on memory, on the number of
// writers, or on which writer got which record.
package sort
