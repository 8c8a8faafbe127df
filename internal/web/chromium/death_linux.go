package chromium

import "syscall"

// dieWithParent ends even a browser that is too stuck to see its pipe close.
func dieWithParent(attr *syscall.SysProcAttr) { attr.Pdeathsig = syscall.SIGKILL }
