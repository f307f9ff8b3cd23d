package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

// kubeconfigOf returns how to reach a cluster, from its Secret in the management cluster.
func kubeconfigOf(ctx context.Context, management object.Lister, cluster object.Ref) (*rest.Config, error) {
	name, key := cluster.Name+"-kubeconfig", "value"
	if cluster.Kind == api.SveltosCluster {
		// Only what the server holds may say which Secret to open. A file could name any.
		if _, isDirect := management.(direct); !isDirect {
			object.Prefetch(ctx, management, object.Queries(api.SveltosCluster))
		}
		stored, err := object.Get(ctx, management, cluster)
		if reader, isSaved := management.(*Reader); isSaved && stored == nil { // it may be newer than the list
			stored, err = object.Get(ctx, direct{reader.server}, cluster)
		}
		if err != nil || stored == nil {
			return nil, cmp.Or(err, errors.New("the management cluster does not have it"))
		}
		spec := stored.Content.Map("spec")
		if spec.Bool("pullMode") || spec["workloadIdentity"] != nil {
			return nil, fmt.Errorf("it has no kubeconfig Secret, being in pull mode or using workload identity; "+
				"give --managed-context %s=CONTEXT", cluster.Path())
		}
		name, key = cmp.Or(spec.String("kubeconfigName"), cluster.Name+"-sveltos-kubeconfig"), spec.String("kubeconfigKeyName")
	}
	ref := object.Ref{Kind: api.Secret, Namespace: cluster.Namespace, Name: name}
	secret, err := object.Get(ctx, management, ref)
	if err != nil || secret == nil {
		return nil, cmp.Or(err, fmt.Errorf("its kubeconfig %s does not exist", ref))
	}
	data := secret.Data()
	if keys := slices.Sorted(maps.Keys(data)); key == "" && len(keys) == 1 {
		key = keys[0]
	} else if key == "" {
		return nil, fmt.Errorf("%s has %d keys, and spec.kubeconfigKeyName does not say which is the kubeconfig", ref, len(keys))
	}
	if _, found := data[key]; !found {
		return nil, fmt.Errorf("%s has no key %q", ref, key)
	}
	config, err := parseKubeconfig([]byte(data[key]))
	if err != nil {
		return nil, fmt.Errorf("the kubeconfig in %s %w", ref, err)
	}
	return config, nil
}

// parseKubeconfig refuses a kubeconfig that would run a command or read a local file: whoever can
// write the Secret would do so with the rights of whoever runs us. Its errors quote nothing.
func parseKubeconfig(text []byte) (*rest.Config, error) {
	file, err := clientcmd.Load(text)
	if err != nil {
		return nil, errors.New("does not parse")
	}
	for _, user := range file.AuthInfos {
		switch {
		case user.Exec != nil:
			return nil, errors.New("is refused: it has `exec`, which runs a command; " +
				"give --managed-context to use a kubeconfig of your own")
		case user.AuthProvider != nil:
			return nil, errors.New("is refused: it has an `auth-provider`; give --managed-context to use a kubeconfig of your own")
		case user.TokenFile+user.ClientCertificate+user.ClientKey != "":
			return nil, errors.New("is refused: it names a local file for its credentials")
		}
	}
	for _, cluster := range file.Clusters {
		if cluster.CertificateAuthority != "" {
			return nil, errors.New("is refused: it names a local file for its certificate authority")
		}
	}
	if names := slices.Collect(maps.Keys(file.Contexts)); file.CurrentContext == "" && len(names) == 1 {
		file.CurrentContext = names[0]
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*file, file.CurrentContext, &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if err != nil {
		return nil, errors.New("has no usable current context")
	}
	return config, nil
}
