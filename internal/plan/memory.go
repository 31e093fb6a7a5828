package plan

import (
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"unsafe"

	"gostream/internal/codec"
	"gostream/internal/format"
	"gostream/internal/store"
	"gostream/internal/task"
)

// manyFiles is where a listing takes over 10 MB, and so is worth two collections.
const manyFiles = 50_000

// shareMemory cuts the user's files into splits, and divides what those leave of the memory.
func (p *Plan) shareMemory(ctx context.Context, files []store.Info) error {
	r := p.Options.Resources
	var reading, writing int64
	for _, file := range files {
		c, _ := codec.Unpacked(file.Path.Name)
		reading = max(reading, c.StreamMemory())
	}
	for _, j := range p.jobs() {
		writing = max(writing, j.OutputFormat.Memory())
	}
	r.CodecMemory = reading + writing
	p.Site.Resources = r

	p.Budget = task.NewBudget(r)
	p.Budget.LimitCodecs() // finding the cuts may take a decoder
	if len(files) >= manyFiles {
		// The collector would let the heap grow to twice the listing and the splits together.
		debug.FreeOSMemory()       // what listing left behind
		defer debug.FreeOSMemory() // the listing itself
	}
	if err := p.cutInputs(ctx); err != nil {
		return err
	}
	maps := 0
	for _, in := range slices.Concat(p.inputs...) {
		r.PlanMemory, maps = r.PlanMemory+in.memory(), maps+len(in.splits)
	}
	if p.Budget = task.NewBudget(r); p.Budget.Excess > 0 {
		p.Options.Observer.Warn(fmt.Sprintf("the list of %d map tasks takes %dM more than -memory leaves for it; raise -memory by that much, or give fewer files",
			maps, p.Budget.Excess>>20+1))
	}
	return nil
}

// memory estimates what the splits hold on to, with the room that the garbage collector needs beside them.
func (in branchInput) memory() (bytes int64) {
	for _, split := range in.splits {
		bytes += int64(unsafe.Sizeof(split))
		for _, piece := range split.Pieces {
			bytes += int64(unsafe.Sizeof(format.Piece{})) + int64(len(piece.File.Path.Name)+len(piece.File.Version))
		}
	}
	return bytes + bytes/2
}
