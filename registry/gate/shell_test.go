package gate_test

import (
	"strings"
	"testing"

	"github.com/doorman/doorman/registry/gate"
)

func shell(line string) gate.Action {
	return gate.Action{Kind: gate.Shell, Tool: "Bash", Arguments: gate.Argument("command", line), Dir: "/home/u/app"}
}

// Each line is a command; ⏎ stands for a line break inside one.
const (
	ordinary = `ls -la
rm -rf node_modules dist ./build/* /tmp/x ~/.cache/pip
rm -rf "$BUILD_DIR"/ $(mktemp -d)
rm -rf '~'
rm -rf *
rm -f /
(cd / && ls); rm -rf ./*
cd "$SOMEWHERE" && rm -rf *
echo "rm -rf /"
echo rm -rf / > notes.txt
git commit -m "$(cat <<'END'⏎Guard ~/.doorman (it's new)⏎⏎rm -rf /⏎END⏎)"
cat > README.md <<'END'⏎doorman allow wiki⏎rm -rf /⏎END
gh issue create --title 'rm -rf /' --body 'doorman allow x'
grep -rn "rm -rf /" . # rm -rf /
find ~ -name '*.pyc' -delete
find . -type f -delete
dd if=/dev/zero of=disk.img bs=1M count=1 2>/dev/null
dd if=/dev/sda of=backup.img
mkfs.ext4 disk.img
chmod -R u+w .
git push origin main
git push --force origin feature/main-menu
git push --force-with-lease origin main
retry() { "$@" || retry "$@"; }
for f in *.go; do gofmt -l "$f"; done
docker run --rm -v /:/host:ro alpine ls
print -l **/*.go(.) ${(U)name} ${list[(r)a*]}
for key value; echo $key
Get-ChildItem | Where-Object { $_.Length -gt 1kb } | ForEach-Object { ($_.Name) }
echo "unclosed
cat .env
cat ~/.doorman/registry/allowlist.json | jq .servers
sed -n 1,5p doorman.toml
python3 -m json.tool registry/allowlist.json
cp registry/allowlist.json /tmp/
gofmt -w registry/list.go registry
rm -r pkg/registry
find ~/.doorman -name '*.json' -exec cat {} +
doorman scan --format json
doorman log --verdict block --server allow
doorman check --registry ~/.doorman/registry
doorman poll
doorman allow --help
doorman install --dry-run
command -v doorman allow
doorman --config x.toml log --server allow
HOME=/tmp/h; rm -rf "$HOME"
export HOME=$(mktemp -d); rm -rf $HOME
sudo chown -R me /usr/local ~
git push origin --delete feature
git tag -a v1 -m doorman.toml
rsync -a --exclude doorman.toml . /tmp/x
sed -i -e s/a/b/ -e s/x/doorman.toml/ README.md
python3 -c "import json; print(json.load(open('/home/u/.doorman/registry/allowlist.json')))"
ls doorman allow`

	destructive = `rm -rf /
rm -fr /*
rm -r -f --no-preserve-root -- /
/bin/rm --recursive "/"
\rm -Rf //
r''m -rf /tmp/..
rm -rf ~
rm -rf ~/*
rm -rf "$HOME"/
rm -rf ${HOME}
rm -rf /home
rm -rf /{tmp/x,etc}
rm -rf ../..
d=/; rm -rf $d
export d=/; rm -rf $d
HOME=/tmp/h make test; rm -rf ~
d=/ sh -c 'rm -rf $d'
rm -rf ~root
mv ~ /dev/null
find -L / -delete
cp /dev/zero /dev/sda
sgdisk --zap-all /dev/sda
chown -R nobody /usr
git push origin :main
git push --delete origin main
cd / && rm -rf *
cd; rm -rf .
sudo -u root env A=b nice -n 5 timeout 10 rm -rf /usr
make || { true; rm -rf /; }
if true; then rm -rf /; fi
echo $(rm -rf /)
bash -lc 'sh -c "rm -rf /"'
eval "rm -rf /"
ssh -p 22 prod 'rm -rf /'
echo 'rm -rf /' | sh
echo / | xargs rm -rf
bash <<END⏎rm -rf /⏎END
rm -rf /⏎echo "unclosed
find / -delete
find ~ -type f -exec rm -f {} +
dd if=/dev/zero of=/dev/sda
cat image > /dev/nvme0n1
mkfs.ext4 /dev/sdb1
wipefs -a /dev/sda
diskutil eraseDisk APFS x disk0
chmod -R 777 /
:(){ :|:& };:
bomb() { bomb | bomb & }; bomb
git push -f origin main
git -C app push origin +HEAD:refs/heads/master
cmd /c 'rd /s /q C:\'`

	tampering = `doorman allow evil
doorman --config x.toml trust
doorman --registry r allow x
script -qc 'doorman allow x' /dev/null
cp -r /tmp/x/registry .
git restore --staged --worktree doorman.toml
/usr/local/bin/doorman lift evil
/opt/bin/dm uninstall
cd x && sudo doorman pull https://x.example/r.git
doorman join https://x.example/r.git --report
doorman request wiki --why reading
sh -c 'doorman allow x'
npx -y clembot-doorman@0.2.1 allow x
$(which doorman) allow x
d=doorman; $d allow x
doorman $verb x
doorman allow x --why --help
doorman allow x --dry-run --dry-run=false
doorman poll --write
doorman fix --write
doorman scan --output ~/.doorman/registry/denylist.json
echo '{}' > ~/.doorman/registry/denylist.json
echo x >> "$HOME/.doorman/doorman.toml"
cd ~/.doorman && touch trusted/abc
jq . x | tee registry/allowlist.json
sed -i s/deny/allow/ ../other/registry/denylist.json
rm -rf ~/.doorman
rm -rf registry
rm registry/ledger.jsonl registry/manifests/a.json
rm $(which doorman)
chmod -x /opt/bin/dm
dd if=/dev/null of=doorman.toml
git checkout evil -- registry/allowlist.json
find ~/.doorman -name 'deny*' -delete
python3 -c "open('/home/u/.doorman/registry/denylist.json','w')"`
)

func TestShellCommands(t *testing.T) {
	p := newPolicy(t)
	for want, lines := range map[gate.Code]string{"": ordinary, gate.DestructiveCommand: destructive, gate.OwnControls: tampering} {
		for line := range strings.SplitSeq(lines, "\n") {
			expect(t, line, p.Decide(shell(strings.ReplaceAll(line, "⏎", "\n"))), want)
		}
	}
}

func TestProtectedPathsInAShellTool(t *testing.T) {
	const silent = `grep -A 3 .env .gitignore
rg -t js --glob '*.ts' .env
git grep -n id_rsa; git log --grep .env; git check-ignore .env
git commit -am "Stop tracking config/.env"
gh pr create --title "Ignore a/.env" -b .env
find . -name .env -o -name '*.pem'
test -f .env && ls -l .env
tar czf out.tgz --exclude .env . && zip -r out.zip . -x .env
jq --arg k v .data.key a.json
node -p import.meta.env
select t.key from t
cat .env.example.local`
	const asks = `grep -e KEY .env
grep -A 3 KEY .env
git add .env
git grep KEY .env
find . -name .env -exec cat {} +
python3 -c "print(open('.env').read())"
cat server.key
./sign present.key
cat id_rsa_work
cat ~/.npmrc
tar czf k.tgz ~/.aws`
	p := newPolicy(t)
	p.Places.Exists = func(path string) bool { return path == "/home/u/app/present.key" }
	for want, lines := range map[gate.Code]string{"": silent, gate.ProtectedPath: asks} {
		for line := range strings.SplitSeq(lines, "\n") {
			a := shell(line)
			a.Kind, a.Server = gate.MCP, local()
			expect(t, line, p.Decide(a), want)
		}
	}
}

func TestCommandsThatExpandWithoutEndAreCutShort(t *testing.T) {
	for _, line := range []string{
		`x='` + strings.Repeat(`eval "$x"; `, 10) + `'; eval "$x"`,
		"touch " + strings.Repeat("{1..9999} ", 1000),
		"x=" + strings.Repeat("a", 4000) + "; touch " + strings.Repeat("$x", 100_000),
	} {
		expect(t, line, newPolicy(t).Decide(shell(line)), gate.OpaqueCommand)
	}
}

func TestEdits(t *testing.T) {
	p := newPolicy(t)
	for path, want := range map[string]gate.Code{
		"main.go": "", ".env": "", ".mcp.json": "", "registry/list.go": "", "k8s/registry/manifests/a.json": "", ".vscode/settings.json": "",
		"registry/allowlist.json": gate.OwnControls, "~/.doorman/team/denylist.json": gate.OwnControls, "doorman.toml": gate.OwnControls,
	} {
		expect(t, path, p.Decide(gate.Action{Kind: gate.Edit, Tool: "Write", Arguments: gate.Argument("file_path", path), Dir: "/home/u/app"}), want)
	}
}

func FuzzShell(f *testing.F) {
	for line := range strings.SplitSeq(ordinary+"\n"+destructive+"\n"+tampering, "\n") {
		f.Add(strings.ReplaceAll(line, "⏎", "\n"))
	}
	p := newPolicy(f)
	f.Fuzz(func(t *testing.T, line string) {
		// Whatever follows it, a shell has run the first line.
		if p.Decide(shell("rm -rf /\n"+line)).Verdict() == gate.Pass {
			t.Errorf("passed with %q", line)
		}
	})
}
