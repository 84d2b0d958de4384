package ray

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"strconv"
	"syscall"

	"github.com/npusmoke/npusmoke/runner/internal/supervise"
)

// Started is what `ray start` prints once its node is up.
const Started = "Ray runtime started"

// Daemons is one node's part of a cluster.
type Daemons struct {
	Head      netip.AddrPort
	Address   netip.Addr     // this node's
	Dashboard netip.AddrPort // set on the head alone
	Resource  string         // "NPU" or "GPU"
	Count     int
	TempDir   string
}

// withLastWords adds the ends of Ray's own logs to the output if Ray ends by itself, since their folder is then removed.
const withLastWords = `logs=$1/session_latest/logs; shift; "$@"; status=$?
cd "$logs" 2>/dev/null && tail -v -n 40 gcs_server.out raylet.out dashboard.log dashboard_agent.log $(find . -maxdepth 1 -name "*.err" ! -name "worker-*" -size +0) 2>/dev/null
exit $status`

// Argv runs the daemons in the foreground. A token reaches them only through the environment.
func (d Daemons) Argv() []string {
	argv := []string{"bash", "-c", withLastWords, "ray", d.TempDir, "ray", "start", "--block", "--disable-usage-stats", "--node-ip-address=" + d.Address.String()}
	if d.Resource == "GPU" {
		argv = append(argv, "--num-gpus="+strconv.Itoa(d.Count))
	} else {
		argv = append(argv, fmt.Sprintf(`--resources={%q: %d}`, d.Resource, d.Count))
	}
	if !d.Dashboard.IsValid() {
		return append(argv, "--address="+d.Head.String())
	}
	return append(argv, "--head", fmt.Sprint("--port=", d.Head.Port()), "--temp-dir="+d.TempDir,
		"--include-dashboard=true", "--dashboard-host="+d.Dashboard.Addr().String(), fmt.Sprint("--dashboard-port=", d.Dashboard.Port()))
}

// MakeTempDir makes the cluster's folder on this node. Ray gives every node the head's path,
// so the name depends only on what they all know.
func MakeTempDir(head netip.AddrPort, env []string) (string, error) {
	const longestParent = 18 // Ray's sockets lie some 70 bytes deeper, and may have 107
	parent := supervise.Getenv(env, "TMPDIR")
	if len(parent) > longestParent {
		parent = ""
	}
	digest := sha256.Sum256(fmt.Append(nil, os.Geteuid(), head))
	path := filepath.Join(cmp.Or(supervise.Getenv(env, "RAY_TMPDIR"), parent, "/tmp"), fmt.Sprintf("nsray%x", digest[:3]))
	if err := os.MkdirAll(path, 0o700); err != nil {
		return "", fmt.Errorf("cannot make Ray's folder: %w; set RAY_TMPDIR to the same short path on every node", err)
	}
	if info, err := os.Lstat(path); err != nil || !info.IsDir() || int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
		return "", fmt.Errorf("%s is not this user's own folder; remove it, or set RAY_TMPDIR", path)
	}
	return path, nil
}
