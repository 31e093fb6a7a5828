package kubernetes

import (
	"context"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"gostream/internal/cluster"
)

const (
	binaryPath = volumePath + "/gostream"
	// uploadTimeout allows for a line of a few megabits.
	uploadTimeout = 10 * time.Minute
	imageAdvice   = "the image needs sh, with cat, chmod, sleep, uname and wc"
)

// installScript stores its input as the binary. It prints the machine, the bytes
// that arrived, and what the binary says its version is, a line each, and ends with installedMark.
// It must not close stderr, since containerd then cuts off stdin.
const (
	installScript = `{ uname -m; cat >` + binaryPath + ` && chmod +x ` + binaryPath + ` && wc -c <` + binaryPath + ` && ` +
		binaryPath + ` -version; } 2>&1; echo ` + installedMark
	installedMark = "end-of-install"
)

// A binary is gostream for the pods. It stays open, so that an upgrade on this machine does not reach a running job.
type binary struct {
	file    *os.File
	size    int64
	machine string // as uname calls it; empty if unknown
	dynamic bool   // it needs a C library
	version string // that it must have
}

func openBinary(o Options) (_ *binary, err error) {
	name := o.Binary
	if name == "" {
		if runtime.GOOS != "linux" {
			return nil, fmt.Errorf("pods run Linux, and this gostream is for %s; name the Linux build of gostream %s with -binary", runtime.GOOS, o.Version)
		}
		if name, err = os.Executable(); err != nil {
			return nil, err
		}
	}
	b := &binary{version: o.Version}
	if b.file, err = os.Open(name); err != nil {
		return nil, fmt.Errorf("-binary: %w", err)
	}
	program, err := elf.NewFile(b.file)
	if err != nil {
		b.file.Close()
		return nil, fmt.Errorf("-binary: %s is not a program for Linux; unpack gostream from the linux archive of version %s", name, o.Version)
	}
	b.machine = map[elf.Machine]string{elf.EM_X86_64: "x86_64", elf.EM_AARCH64: "aarch64"}[program.Machine]
	b.dynamic = slices.ContainsFunc(program.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP })
	b.size, err = b.file.Seek(0, io.SeekEnd)
	return b, err
}

// install feeds the binary to cmd, which runs installScript in a pod. The error
// is a *cluster.SetupError if the pod was reached, and another try would end alike.
func (b *binary) install(ctx context.Context, cmd *exec.Cmd) error {
	cmd.Stdin = io.NewSectionReader(b.file, 0, b.size)
	out, err := cluster.Output(ctx, cmd, uploadTimeout)
	report, whole := strings.CutSuffix(string(out), installedMark+"\n")
	if whole {
		return b.check(report)
	} else if err != nil {
		return err
	}
	return errors.New("the copy of gostream broke off")
}

// check reads what installScript printed.
func (b *binary) check(report string) error {
	refuse := func(format string, args ...any) error { return &cluster.SetupError{Err: fmt.Errorf(format, args...)} }
	machine, rest, _ := strings.Cut(strings.TrimSpace(report), "\n")
	count, version, _ := strings.Cut(rest, "\n")
	size, err := strconv.ParseInt(strings.TrimSpace(count), 10, 64)
	switch {
	case err != nil:
		return refuse("cannot copy gostream to it; %s (%s)", imageAdvice, describe("", report))
	case size != b.size:
		return fmt.Errorf("the copy of gostream broke off after %d of %d bytes", size, b.size)
	case version == "gostream "+b.version:
		return nil
	case strings.HasPrefix(version, "gostream "):
		return refuse("-binary is %s, but this is gostream %s; both must be the same", describe("", version), b.version)
	case b.machine != "" && machine != b.machine:
		return refuse("its processor is %s, but the binary is for %s; name the other Linux build of gostream with -binary, or choose nodes by kubernetes.io/arch in -pod", machine, b.machine)
	case b.dynamic:
		return refuse("the binary needs a C library that the image lacks; name a released one, or one built with CGO_ENABLED=0, with -binary (%s)", describe("", version))
	}
	return refuse("the binary does not run there as gostream: %s", describe("", version))
}
