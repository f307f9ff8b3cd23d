package live

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	prometheus "github.com/prometheus/client_golang/api"
	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/managed"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

// maxMetricReplyBytes is far above the one series that a check can use.
const maxMetricReplyBytes = 4 << 20

// Metrics implements managed.Cluster.
func (m *Managed) Metrics(ctx context.Context, probe managed.Probe) (map[string]float64, error) {
	if probe.Source.SecretRef != nil && !probe.Trusted {
		return nil, managed.ErrNotTrusted
	}
	// A cluster that cannot be looked into is unknown, also if its metric source can be reached.
	if _, err := m.Version(ctx); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, m.fleet.Timeout)
	defer cancel()
	source, err := m.openSource(ctx, probe.Source)
	if err != nil {
		return nil, err
	}
	values := map[string]float64{}
	for _, query := range probe.Queries {
		if values[query.Name], err = source.query(ctx, query.Query); errors.Is(ctx.Err(), context.DeadlineExceeded) {
			return nil, fmt.Errorf("the query %q got no answer within %s", query.Name, m.fleet.Timeout)
		} else if err != nil {
			return nil, fmt.Errorf("the query %q %s", query.Name, source.redact(err))
		}
	}
	return values, nil
}

// metricSource is a Prometheus client with the check's own path and credentials.
type metricSource struct {
	prometheus.Client
	endpoint      url.URL
	authorization string
	secrets       []string
}

func (m *Managed) openSource(ctx context.Context, spec *api.MetricSource) (*metricSource, error) {
	// As in Sveltos the two are joined as text, so the path may hold a query string.
	address, err := url.Parse(strings.TrimRight(spec.URL, "/") + "/" + strings.TrimLeft(cmp.Or(spec.Path, "api/v1/query"), "/"))
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return nil, errors.New("metricSource.url is not an http or https address")
	}
	source := &metricSource{endpoint: *address}
	source.endpoint.User = nil
	if password, given := address.User.Password(); given {
		source.useBasic(address.User.Username(), password)
	}
	if spec.SecretRef != nil {
		secret := object.Ref{Kind: api.Secret, Namespace: spec.SecretRef.Namespace, Name: spec.SecretRef.Name}
		if err := source.readCredentials(ctx, m, secret); err != nil {
			return nil, err
		}
	}
	server, _ := m.connect()
	route := metricRoute{server: server, home: &source.endpoint, authorization: source.authorization}
	source.Client, err = prometheus.NewClient(prometheus.Config{Address: source.endpoint.String(), Client: &http.Client{Transport: route}})
	return source, err
}

func (s *metricSource) useBasic(username, password string) {
	encoded := base64.StdEncoding.EncodeToString([]byte(username + ":" + password))
	s.authorization, s.secrets = "Basic "+encoded, append(s.secrets, encoded, password)
}

func (s *metricSource) readCredentials(ctx context.Context, from object.Lister, ref object.Ref) error {
	if ref.Namespace == "" {
		return errors.New("metricSource.secretRef needs a namespace")
	}
	secret, err := object.Get(ctx, from, ref)
	if err != nil || secret == nil {
		return cmp.Or(err, fmt.Errorf("%s, which holds the metric source's credentials, does not exist", ref))
	}
	switch data := secret.Data(); {
	case data["token"] != "":
		token := strings.TrimSpace(data["token"])
		s.authorization, s.secrets = "Bearer "+token, append(s.secrets, token)
	case data["username"] != "" && data["password"] != "":
		s.useBasic(data["username"], data["password"])
	default:
		return fmt.Errorf("%s has neither the key token, nor username and password", ref)
	}
	return nil
}

// redact returns an error's text without the credentials, which a server may repeat.
func (s *metricSource) redact(err error) string {
	text := err.Error()
	for _, secret := range s.secrets {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "(withheld)")
		}
	}
	const longest = 500
	return strings.ToValidUTF8(text[:min(len(text), longest)], "")
}

// URL implements prometheus.Client. Every request is an instant query, whose address Do knows.
func (s *metricSource) URL(string, map[string]string) *url.URL { return &url.URL{} }

// Do implements prometheus.Client. It sends a GET, as Sveltos does, which needs no right to write.
func (s *metricSource) Do(ctx context.Context, request *http.Request) (*http.Response, []byte, error) {
	asked := request.URL.Query()
	if request.Body != nil {
		form, _ := io.ReadAll(request.Body)     // from memory
		asked, _ = url.ParseQuery(string(form)) // which the client has just encoded
	}
	address, parameters := s.endpoint, s.endpoint.Query()
	parameters.Set("query", asked.Get("query"))
	address.RawQuery = parameters.Encode()
	get, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), http.NoBody)
	if err != nil {
		return nil, nil, err
	}
	return s.Client.Do(ctx, get)
}

func (s *metricSource) query(ctx context.Context, query string) (float64, error) {
	value, _, _, err := promv1.NewAPI(s).Query(ctx, query, time.Time{})
	if cause, is := errors.AsType[*url.Error](err); is {
		err = cause.Err
	}
	if err != nil {
		return 0, fmt.Errorf("fails: %w", explainLimit(err))
	}
	switch typed := value.(type) {
	case *model.Scalar:
		return float64(typed.Value), nil
	case model.Vector:
		switch {
		case len(typed) == 0:
			return 0, errors.New("gives no series")
		case len(typed) > 1:
			return 0, fmt.Errorf("gives %d series; aggregate them to one, as with sum()", len(typed))
		case typed[0] != nil && typed[0].Histogram == nil:
			return float64(typed[0].Value), nil
		}
	}
	return 0, errors.New("gives something that is not one number")
}
