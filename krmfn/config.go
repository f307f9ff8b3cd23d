package krmfn

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/classify"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
)

// The function's modes.
const (
	modeRender    = "render"
	modeCheck     = "check"
	modeValidator = "kustomize-validator"
)

type config struct {
	mode    string
	failOn  finding.Severity
	reports bool
	engine  engine.Options
}

var configKeys = []string{
	"mode", "failOn", "reports", "prune", "maxRemovals", "disable", "autoDeployDependencies", "scriptTimeout", "scriptMemory",
}

// readConfig reads a FunctionConfig, whose keys are under spec or at its top level, or a ConfigMap.
func readConfig(o *object.Object) (config, []finding.Finding) {
	c := config{mode: modeRender, failOn: finding.Error}
	if o == nil {
		return c, nil
	}
	sections := map[string]object.Fields{"data.": o.Content.Map("data")}
	if o.Kind != api.ConfigMap {
		sections = map[string]object.Fields{"spec.": o.Content.Map("spec")}
	}
	if o.Kind != api.ConfigMap && o.Kind != api.FunctionConfig {
		return c, []finding.Finding{
			finding.InvalidField.New("the function's config must be a FunctionConfig of %s, or a ConfigMap", api.APIVersion).At(o, "kind"),
		}
	}
	top := maps.Clone(o.Content)
	maps.DeleteFunc(top, func(key string, value any) bool {
		section, isSection := sections[key+"."]
		return isSection && (section != nil || value == nil) || key == "apiVersion" || key == "kind" || key == "metadata"
	})
	sections[""] = top
	var faults []finding.Finding
	for _, prefix := range slices.Sorted(maps.Keys(sections)) {
		for key, value := range sections[prefix] {
			if !slices.Contains(configKeys, key) {
				faults = append(faults, finding.UnknownField.New("unknown config key %q%s", key, phrase.Suggest(key, configKeys)).
					At(o, prefix+key).Hinting("The keys are "+strings.Join(configKeys, ", ")+"."))
			} else if err := c.set(key, textOf(value)); err != nil {
				faults = append(faults, finding.InvalidField.New("the config key %s: %v", key, err).At(o, prefix+key))
			}
		}
	}
	return c, faults
}

// textOf returns a value as a ConfigMap would hold it.
func textOf(value any) string {
	if items, isList := value.([]any); isList {
		texts := make([]string, len(items))
		for i, item := range items {
			texts[i] = fmt.Sprint(item)
		}
		return strings.Join(texts, ",")
	}
	return fmt.Sprint(value)
}

func (c *config) set(key, value string) (err error) {
	switch key {
	case "mode":
		c.mode, err = value, oneOf(value, modeRender, modeCheck, modeValidator)
	case "failOn":
		c.failOn, err = finding.Severity(value), oneOf(value, string(finding.Error), string(finding.Warning))
	case "reports":
		c.reports, err = value == "true", oneOf(value, "true", "false")
	case "prune":
		c.engine.Prune, err = value == "true", oneOf(value, "true", "false")
	case "maxRemovals":
		c.engine.Guard.MaxRemovals, err = classify.ParseMaxRemovals(value)
	case "autoDeployDependencies":
		c.engine.ManualDependencies, err = value == "false", oneOf(value, "true", "false")
	case "disable":
		c.engine.Disable, err = finding.ParseCodes(strings.FieldsFunc(value, func(r rune) bool { return r == ',' || r == ' ' }))
	case "scriptTimeout":
		if c.engine.Scripts.Time, err = time.ParseDuration(value); err != nil || c.engine.Scripts.Time <= 0 {
			err = fmt.Errorf("%q is not a duration such as 10s", value)
		}
	case "scriptMemory":
		mebibytes, fault := strconv.ParseInt(value, 10, 32)
		if c.engine.Scripts.Memory = mebibytes << 20; fault != nil || mebibytes <= 0 {
			err = fmt.Errorf("%q is not a number of MiB", value)
		}
	}
	return err
}

func oneOf(value string, allowed ...string) error {
	if slices.Contains(allowed, value) {
		return nil
	}
	return fmt.Errorf("%q is not one of %s%s", value, strings.Join(allowed, ", "), phrase.Suggest(value, allowed))
}
