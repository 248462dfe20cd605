package scenario

import (
	"fmt"
	"os/exec"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// processGroup is a child and all that it starts: a job, which Windows kills
// when its last handle closes, even if this process is killed.
type processGroup struct {
	job   windows.Handle
	child uint32
}

func startGroup(cmd *exec.Cmd) (*processGroup, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, fmt.Errorf("create a job: %w", err)
	}
	g := &processGroup{job: job}
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP}
	if err := cmd.Start(); err != nil {
		g.close()
		return nil, err
	}
	g.child = uint32(cmd.Process.Pid)
	if err := g.adopt(); err != nil {
		_ = cmd.Process.Kill() // It may have ended.
		_ = cmd.Wait()
		g.close()
		return nil, fmt.Errorf("put the process in a job: %w", err)
	}
	return g, nil
}

func (g *processGroup) adopt() error {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err := windows.SetInformationJobObject(g.job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err != nil {
		return err
	}
	process, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE, false, g.child)
	if err != nil {
		return err
	}
	defer windows.CloseHandle(process) //nolint:errcheck // Nothing was written.
	return windows.AssignProcessToJobObject(g.job, process)
}

// terminate sends Ctrl+Break, the nearest that Windows has to SIGTERM. A child
// that does not get it is killed when its time to stop is up.
func (g *processGroup) terminate() {
	_ = windows.GenerateConsoleCtrlEvent(windows.CTRL_BREAK_EVENT, g.child)
}

func (g *processGroup) kill() { _ = windows.TerminateJobObject(g.job, 1) }

func (g *processGroup) close() { _ = windows.CloseHandle(g.job) }

func (g *processGroup) starved(time.Duration) bool { return false }
