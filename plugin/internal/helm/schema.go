package helm

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/xeipuuv/gojsonschema"
	chart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/render"
)

// schema is a compiled values.schema.json.
type schema struct {
	validator *gojsonschema.Schema
	linked    *linker
}

// validate checks values against the schemas of a chart and of its dependencies.
func (c *compiled) validate(owner *chart.Chart, values table) error {
	if len(owner.Schema) > 0 {
		s, err := c.schemas.Try(&owner.Schema[0], func() (*schema, error) { return compileSchema(owner.Schema) })
		if err == nil {
			err = s.check(values)
		}
		if err != nil {
			return fmt.Errorf("%s/values.schema.json: %w", owner.ChartFullPath(), err)
		}
	}
	for _, dependency := range owner.Dependencies() {
		own, _ := tableAt(values, dependency.Name())
		if err := c.validate(dependency, own); err != nil {
			return err
		}
	}
	return nil
}

func compileSchema(text []byte) (s *schema, err error) {
	defer func() {
		if cause := recover(); cause != nil { // the library trusts some keywords' types
			s, err = nil, fmt.Errorf("not a valid schema: %v", cause)
		}
	}()
	var document any
	if err := json.Unmarshal(text, &document); err != nil {
		return nil, err
	}
	s = &schema{}
	if s.linked, err = link(document); err != nil {
		return nil, err
	}
	s.validator, err = gojsonschema.NewSchema(gojsonschema.NewGoLoader(s.linked.root))
	return s, err
}

// asJSONNumber gives a number the type that the validator wants.
func asJSONNumber(scalar any) any {
	if number, isNumber := scalar.(float64); isNumber {
		return json.Number(strconv.FormatFloat(number, 'f', -1, 64))
	}
	return scalar
}

func (s *schema) check(values table) error {
	if err := s.linked.checkCost(values); err != nil {
		return err
	}
	result, err := s.validator.Validate(gojsonschema.NewRawLoader(object.MapScalars(values, asJSONNumber)))
	if err != nil || result.Valid() {
		return err
	}
	var faults []string
	for _, fault := range result.Errors() {
		faults = append(faults, fault.Field()+": "+fault.Description())
	}
	slices.Sort(faults)
	const shown = 10
	if faults = slices.Compact(faults); len(faults) > shown {
		faults = append(faults[:shown], fmt.Sprintf("and %d more", len(faults)-shown))
	}
	return fmt.Errorf("%w: %s", render.ErrRefusedValues, strings.Join(faults, "; "))
}
