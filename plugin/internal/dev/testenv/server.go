// Package testenv runs real API servers on loopback, for tests and benchmarks.
package testenv

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"

	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/keyutil"
)

// LessGC is the setting with which servers spend memory to save processor time.
const LessGC = "GOGC=300"

// Root returns the root of the checkout.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(file, "..", "..", "..", "..", "..")
}

// Tools returns the folder of the test tools, which make builds if they are not there yet.
var Tools = sync.OnceValues(func() (string, error) {
	if folder := os.Getenv("KUBECTL_SVELTOS_TOOLS"); folder != "" {
		return folder, nil
	}
	cmd := exec.CommandContext(context.Background(), "make", "--silent", "--no-print-directory", "-C", Root(), "tools-dir")
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	return strings.TrimSpace(string(out)), err
})

// Server is a kube-apiserver with an etcd of its own.
type Server struct {
	// Config and Client are an administrator's.
	Config *rest.Config
	Client *dynamic.DynamicClient
	// EtcdURL is for what a real cluster would allow and one on loopback does not.
	EtcdURL string
	// UserToken is that of the user "limited", who has no rights.
	UserToken string

	dir             string
	arguments       []string
	etcd, apiServer *exec.Cmd
}

// FreeAddress returns a loopback address that nothing listens on.
func FreeAddress() string {
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
	if err != nil {
		panic(err)
	}
	defer func() { _ = listener.Close() }()
	return listener.Addr().String()
}

// Start starts a server with no CRDs.
func Start(ctx context.Context) (_ *Server, err error) {
	s := &Server{EtcdURL: "http://" + FreeAddress(), UserToken: rand.Text()}
	defer func() {
		if err != nil {
			s.Stop()
		}
	}()
	if s.dir, err = os.MkdirTemp("", "testenv-"); err != nil {
		return nil, err
	}
	key, err := keyutil.MakeEllipticPrivateKeyPEM()
	adminToken, address, peer := rand.Text(), FreeAddress(), "http://"+FreeAddress()
	tokens := adminToken + ",admin,admin,system:masters\n" + s.UserToken + ",limited,limited\n"
	if err := errors.Join(err, os.WriteFile(s.path("key"), key, 0o600), os.WriteFile(s.path("tokens"), []byte(tokens), 0o600)); err != nil {
		return nil, err
	}
	if s.etcd, err = s.launch("etcd", "--data-dir", s.path("data"), "--unsafe-no-fsync", "--log-level=error",
		"--listen-client-urls", s.EtcdURL, "--advertise-client-urls", s.EtcdURL,
		"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster", "default="+peer); err != nil {
		return nil, err
	}
	_, port, _ := net.SplitHostPort(address)
	s.arguments = []string{
		"--etcd-servers", s.EtcdURL, "--cert-dir", s.dir, "--secure-port", port,
		"--bind-address=127.0.0.1", "--advertise-address=127.0.0.1",
		"--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.96.0.0/24", "--authorization-mode=RBAC",
		"--token-auth-file", s.path("tokens"), "--service-account-issuer=https://issuer.invalid",
		// No controller runs that would make service accounts, or take the finalizer off a volume claim.
		"--disable-admission-plugins=ServiceAccount,StorageObjectInUseProtection",
		"--service-account-key-file", s.path("key"), "--service-account-signing-key-file", s.path("key"),
	}
	s.Config = &rest.Config{Host: "https://" + address, BearerToken: adminToken, QPS: -1, WarningHandlerWithContext: rest.NoWarnings{}}
	if err := s.Resume(ctx); err != nil {
		return nil, err
	}
	s.Client, err = dynamic.NewForConfig(s.Config)
	return s, err
}

func (s *Server) path(name string) string { return filepath.Join(s.dir, name) }

func (s *Server) launch(tool string, arguments ...string) (*exec.Cmd, error) {
	tools, err := Tools()
	if err != nil {
		return nil, err
	}
	log, err := os.Create(s.path(tool + ".log"))
	if err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }()
	cmd := exec.CommandContext(context.Background(), filepath.Join(cmp.Or(os.Getenv("KUBEBUILDER_ASSETS"), tools), tool), arguments...)
	cmd.Env = append(os.Environ(), LessGC)
	cmd.Stdout, cmd.Stderr = log, log
	return cmd, cmd.Start()
}

// Resume starts the API server, at first and after Crash, and waits until it is ready.
func (s *Server) Resume(ctx context.Context) (err error) {
	if s.apiServer, err = s.launch("kube-apiserver", s.arguments...); err != nil {
		return err
	}
	err = Eventually(ctx, func() error {
		config := rest.CopyConfig(s.Config)
		if config.CAData, err = os.ReadFile(s.path("apiserver.crt")); err != nil {
			return err
		}
		if _, err := request(ctx, config, "/readyz"); err != nil {
			return err
		}
		if s.Config.CAData == nil {
			s.Config.CAData = config.CAData
		}
		return nil
	})
	if err != nil {
		log, _ := os.ReadFile(s.path("kube-apiserver.log"))
		return fmt.Errorf("the API server did not start: %w\n%s", err, log[max(len(log)-2000, 0):])
	}
	return nil
}

// Crash kills the API server, and leaves its data.
func (s *Server) Crash() { kill(s.apiServer) }

// Stop ends the server and removes its data.
func (s *Server) Stop() {
	kill(s.apiServer)
	kill(s.etcd)
	_ = os.RemoveAll(s.dir)
}

func kill(cmd *exec.Cmd) {
	if cmd != nil && cmd.Process != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}
}

// Kubeconfig returns a kubeconfig with one context, named test.
func Kubeconfig(config *rest.Config) []byte {
	text, _ := clientcmd.Write(clientcmdapi.Config{ // which fails for nothing that is set here
		Clusters:       map[string]*clientcmdapi.Cluster{"test": {Server: config.Host, CertificateAuthorityData: config.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"test": {Token: config.BearerToken}},
		Contexts:       map[string]*clientcmdapi.Context{"test": {Cluster: "test", AuthInfo: "test"}},
		CurrentContext: "test",
	})
	return text
}

// Eventually repeats check until it returns nil. The limit is there to end a run that hangs, and measures nothing.
func Eventually(ctx context.Context, check func() error) error {
	ctx, cancel := context.WithTimeout(ctx, 90*time.Second)
	defer cancel()
	for {
		err := check()
		if err == nil || ctx.Err() != nil {
			return err
		}
		time.Sleep(25 * time.Millisecond)
	}
}
