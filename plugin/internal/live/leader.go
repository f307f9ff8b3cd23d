package live

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordination "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

// LeaseName is the Lease that replicas of `classify --watch` compete for.
const LeaseName = "kubectl-sveltos-classify"

// Lead runs work while this process holds the Lease in a namespace. Losing the Lease is an error,
// so that the process starts afresh.
func (s *Server) Lead(ctx context.Context, namespace string, work func(context.Context) error) error {
	client, err := coordination.NewForConfigAndClient(s.config, s.http)
	if err != nil {
		return err
	}
	// The elector would retry a refusal for ever, and in silence.
	leases, dryRun := client.Leases(namespace), []string{metav1.DryRunAll}
	lease, err := leases.Get(ctx, LeaseName, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		lease = &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: LeaseName}}
		_, err = leases.Create(ctx, lease, metav1.CreateOptions{DryRun: dryRun})
	} else if err == nil {
		_, err = leases.Update(ctx, lease, metav1.UpdateOptions{DryRun: dryRun})
	}
	if err != nil && !apierrors.IsConflict(err) && !apierrors.IsAlreadyExists(err) {
		return fmt.Errorf("cannot use the Lease for --leader-elect: %w", err)
	}
	host, _ := os.Hostname()
	elected := make(chan context.Context, 1)
	elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock: &resourcelock.LeaseLock{
			LeaseMeta: metav1.ObjectMeta{Namespace: namespace, Name: LeaseName}, Client: client,
			LockConfig: resourcelock.ResourceLockConfig{Identity: host + "_" + rand.Text()},
		},
		LeaseDuration: 15 * time.Second, RenewDeadline: 10 * time.Second, RetryPeriod: 2 * time.Second, ReleaseOnCancel: true,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(leading context.Context) { elected <- leading },
			OnStoppedLeading: func() {},
		},
	})
	if err != nil {
		return err
	}
	// The Lease is given up only once the work has stopped.
	var electing sync.WaitGroup
	defer electing.Wait()
	candidacy, resign := context.WithCancel(context.WithoutCancel(ctx))
	defer resign()
	electing.Go(func() { elector.Run(candidacy) })
	select {
	case <-ctx.Done():
		return nil
	case leading := <-elected:
		working, stop := context.WithCancel(ctx)
		defer stop()
		context.AfterFunc(leading, stop)
		if err := work(working); err != nil || ctx.Err() != nil {
			return err
		}
		return errors.New("the Lease was lost")
	}
}
