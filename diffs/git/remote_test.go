package git_test

import (
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/doorman/doorman/diffs/forge"
	"github.com/doorman/doorman/diffs/git"
	"github.com/doorman/doorman/diffs/github/githubtest"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/internal/test/testenv"
	"github.com/doorman/doorman/registry"
)

func startGitHub(t *testing.T) (*githubtest.Server, host.Machine) {
	testenv.Program(t, "git")
	server, err := githubtest.Start(t.TempDir())
	testenv.Must(t, err)
	t.Cleanup(server.Close)
	testenv.Must(t, server.Commit("main", "registry/allowlist.json", `{"version": 1, "servers": {}}`))
	m := testenv.Machine(t)
	m.Env = map[string]string{"HOME": m.Home, "PATH": os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM": "1"}
	return server, m
}

func clone(t *testing.T, m host.Machine, address string) error {
	remote, err := forge.Remote(m, address)
	if err != nil {
		return err
	}
	_, err = remote.Clone(t.Context(), "", registry.OfProject(m, m.Abs("app")), "registry")
	return err
}

func TestHTTPCredentials(t *testing.T) {
	server, m := startGitHub(t)
	m.Env["GITHUB_TOKEN"] = githubtest.Token
	if err := clone(t, m, server.Origin); !errors.Is(err, git.ErrNoAccess) {
		t.Errorf("with a token that belongs to github.com: %v, want no access", err)
	}
	err := clone(t, m, strings.Replace(server.Origin, "//", "//me:"+githubtest.Token+"@", 1))
	testenv.Must(t, err)
	testenv.WriteFile(t, m.Abs("~/.gitconfig"), "[credential]\n\thelper = store\n")
	testenv.WriteFile(t, m.Abs("~/.git-credentials"), strings.Replace(server.URL, "//", "//me:"+githubtest.Token+"@", 1)+"\n")
	err = clone(t, m, server.Origin)
	testenv.Must(t, err)
}

func TestErrorsHoldNoCredentials(t *testing.T) {
	_, m := startGitHub(t)
	for _, status := range []int{http.StatusUnauthorized, http.StatusInternalServerError} {
		echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			user, password, _ := r.BasicAuth()
			http.Error(w, user+":"+password+" will not do", status)
		}))
		defer echo.Close()
		for _, userinfo := range []string{"me:hunter2", "hunter2", "hunter2:x-oauth-basic", "me:hunter2%zz"} {
			err := clone(t, m, strings.Replace(echo.URL, "//", "//"+userinfo+"@", 1)+"/acme/app.git")
			if err == nil || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("%s, status %d: %v", userinfo, status, err)
			}
		}
	}
}

// serveSSH lets one key fetch a repository over ssh on loopback.
func serveSSH(t *testing.T, dir string, hostKey ssh.Signer, user ssh.PublicKey) (address string) {
	config := &ssh.ServerConfig{PublicKeyCallback: func(_ ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
		if string(key.Marshal()) != string(user.Marshal()) {
			return nil, errors.New("unknown key")
		}
		return nil, nil
	}}
	config.AddHostKey(hostKey)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testenv.Must(t, err)
	t.Cleanup(func() { listener.Close() })
	serve := func(conn net.Conn) {
		defer conn.Close()
		_, channels, requests, err := ssh.NewServerConn(conn, config)
		if err != nil {
			return
		}
		go ssh.DiscardRequests(requests)
		for offered := range channels {
			channel, requests, _ := offered.Accept()
			_ = (<-requests).Reply(true, nil)
			cmd := exec.Command("git", "upload-pack", dir)
			in, _ := cmd.StdinPipe()
			go func() {
				_, _ = io.Copy(in, channel)
				in.Close()
			}()
			cmd.Stdout = channel
			_ = cmd.Run()
			channel.Close()
		}
	}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go serve(conn)
		}
	}()
	return listener.Addr().String()
}

func TestSSH(t *testing.T) {
	server, m := startGitHub(t)
	_, private, err := ed25519.GenerateKey(nil)
	testenv.Must(t, err)
	key, err := ssh.NewSignerFromKey(private)
	testenv.Must(t, err)
	address, known := serveSSH(t, server.Dir, key, key.PublicKey()), filepath.Join(m.Home, "known")
	t.Setenv("SSH_KNOWN_HOSTS", known)
	t.Setenv("SSH_AUTH_SOCK", "")
	origin := "ssh://git@" + address + "/acme/app.git"

	testenv.WriteFile(t, known, "")
	if err := clone(t, m, origin); err == nil || !strings.Contains(err.Error(), "connect once with ssh") {
		t.Errorf("an unknown host: %v", err)
	}
	testenv.WriteFile(t, known, knownhosts.Line([]string{address}, key.PublicKey())+"\n")
	if err := clone(t, m, origin); !errors.Is(err, git.ErrNoAccess) {
		t.Errorf("with no key: %v, want no access", err)
	}
	m.Env["GITHUB_SERVER_URL"], m.Env["GH_TOKEN"] = server.URL, githubtest.Token
	err = clone(t, m, origin)
	testenv.Must(t, err)

	m.Env["GH_TOKEN"] = "expired"
	block, err := ssh.MarshalPrivateKey(private, "")
	testenv.Must(t, err)
	testenv.WriteFile(t, m.Abs("~/.ssh/id_ed25519"), string(pem.EncodeToMemory(block)))
	err = clone(t, m, origin)
	testenv.Must(t, err)
}

func TestOriginOfALinkedWorkTree(t *testing.T) {
	_, m := startGitHub(t)
	run(t, m.Home, "init", "app")
	run(t, m.Abs("app"), "commit", "--allow-empty", "-m", "Start")
	run(t, m.Abs("app"), "remote", "add", "origin", "work:acme/app")
	run(t, m.Abs("app"), "worktree", "add", "../linked")
	testenv.WriteFile(t, m.Abs("~/.gitconfig"), "[url \"https://git.example/\"]\n\tinsteadOf = work:\n")
	got, err := git.OriginOf(m, m.Abs("linked/registry"))
	if want := (git.Origin{Root: m.Abs("linked"), Written: "work:acme/app", Address: "https://git.example/acme/app"}); got != want || err != nil {
		t.Errorf("got %+v, error %v; want %+v", got, err, want)
	}
}
