package systems

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/doorman/doorman/internal/test/testenv"
)

// randomBytes is the one function of bcryptprimitives.dll that Go's runtime needs, and that Wine 8 lacks.
const randomBytes = `#include <windows.h>
BOOLEAN NTAPI SystemFunction036(PVOID buffer, ULONG size);
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE buffer, SIZE_T size) { return SystemFunction036(buffer, size); }
`

func TestWindowsUnderWine(t *testing.T) {
	wine, server, compiler := testenv.Program(t, "wine"), testenv.Program(t, "wineserver"), testenv.Program(t, "x86_64-w64-mingw32-gcc")
	root := t.TempDir()
	drive := filepath.Join(root, "wine", "drive_c")
	s := &system{T: t, os: "windows", home: filepath.Join(drive, "users", "dev"), ownHome: `C:\users\dev`, runner: []string{wine}}
	s.env = []string{
		"HOME=" + root, "USER=dev", "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1",
		"WINEPREFIX=" + filepath.Dir(drive), "WINEDEBUG=-all", "WINEDLLOVERRIDES=mscoree,mshtml=",
	}
	// Wine's own services would keep a pipe open, so these get none.
	unheard := func(argv ...string) error {
		cmd := exec.Command(argv[0], argv[1:]...)
		cmd.Env = s.env
		return cmd.Run()
	}
	testenv.Must(t, os.MkdirAll(filepath.Dir(drive), 0o755))
	testenv.Must(t, unheard(server, "--persistent"))
	defer func() {
		_ = unheard(server, "--kill")
		_ = unheard(server, "--wait")
	}()
	testenv.Must(t, unheard(wine, "wineboot", "--init"))
	testenv.Must(t, os.Mkdir(filepath.Join(s.home, "app"), 0o755))
	s.run(0, randomBytes, compiler, "-shared", "-o", filepath.Join(drive, "windows", "system32", "bcryptprimitives.dll"), "-x", "c", "-", "-ladvapi32")

	s.loop()
	s.build("textfile", "test", "-c", "./internal/file/textfile")
	s.has(s.run(0, "", wine, s.own(s.program("textfile")), "-test.v", "-test.run", "TestWriteWaitsForAReader"), "--- PASS")
}
