package helm

import (
	"cmp"
	"fmt"
	"path"
	"reflect"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
)

// defaultKubeVersion is what `helm template` assumes, in the release of Helm that Sveltos uses.
const defaultKubeVersion = "v1.36.0"

func capabilitiesOf(kubeVersion string) (common.Capabilities, error) {
	capabilities := *common.DefaultCapabilities
	version, err := common.ParseKubeVersion(cmp.Or(kubeVersion, defaultKubeVersion))
	if err != nil {
		return capabilities, fmt.Errorf("the cluster's Kubernetes version: %w", err)
	}
	capabilities.KubeVersion = *version
	capabilities.APIVersions = slices.Clone(capabilities.APIVersions)
	slices.Sort(capabilities.APIVersions)
	return capabilities, nil
}

// askedAPIs stands in for .Capabilities.APIVersions when its method Has is called.
type askedAPIs struct {
	executor *executor
	builtin  common.VersionSet
}

func (e *executor) asking(receiver reflect.Value) reflect.Value {
	if receiver.IsValid() {
		if builtin, is := receiver.Interface().(common.VersionSet); is {
			return reflect.ValueOf(askedAPIs{e, builtin})
		}
	}
	return receiver
}

// Has notes a question that a real cluster may answer otherwise: for a group that is not Kubernetes' own, or for a kind.
func (a askedAPIs) Has(api string) bool {
	if a.builtin.Has(api) {
		return true
	}
	group, _, _ := strings.Cut(api, "/")
	isBuiltinGroup := slices.ContainsFunc(a.builtin, func(version string) bool { return strings.HasPrefix(version+"/", group+"/") })
	if api == "" || isBuiltinGroup && !a.builtin.Has(path.Dir(api)) {
		return false
	}
	a.executor.asksForAPI = true
	return a.executor.install.AllAPIs
}
