package fakeazure

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
)

const pageSize = 2

// Report is an accepted Guest Health Report.
type Report struct {
	Name        string    `json:"-"`
	Start       time.Time `json:"startDateTime"`
	Category    string    `json:"impactCategory"`
	Description string    `json:"impactDescription"`
	ResourceID  string    `json:"impactedResourceId"`
	// Additional holds PhysicalHostName and the other additionalProperties.
	Additional map[string]string `json:"additionalProperties"`
	UniqueID   string            `json:"impactUniqueId"`
	ReportedAt time.Time         `json:"reportedTimeUtc"`
}

type resource struct {
	ID         string `json:"id"`
	Name       string `json:"name"`
	Type       string `json:"type"`
	Properties Report `json:"properties"`
}

func (r Report) resource() resource {
	const kind = "Microsoft.Impact/workloadImpacts"
	return resource{"/subscriptions/" + Subscription + "/providers/" + kind + "/" + r.Name, r.Name, kind, r}
}

// admitted makes the checks that every request to Resource Manager must pass.
func admitted(serve http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Authorization") != "Bearer "+Token:
			rejection{http.StatusUnauthorized, "InvalidAuthenticationToken", "The access token is invalid."}.write(w)
		case !slices.Contains(apiVersions, r.URL.Query().Get("api-version")):
			rejection{http.StatusBadRequest, "InvalidApiVersionParameter", "The api-version is invalid."}.write(w)
		case !strings.EqualFold(r.PathValue("subscription"), Subscription):
			rejection{http.StatusNotFound, "SubscriptionNotFound", "The subscription could not be found."}.write(w)
		default:
			serve(w, r)
		}
	}
}

func (s *Server) putReport(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	if !strings.HasPrefix(r.Header.Get("Content-Type"), "application/json") {
		rejection{http.StatusUnsupportedMediaType, "UnsupportedMediaType", "The content must be application/json."}.write(w)
		return
	}
	report, err := readReport(r.PathValue("name"), body)
	if err != nil {
		rejection{http.StatusBadRequest, "BadRequest", err.Error()}.write(w)
		return
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case !s.resources[strings.ToLower(report.ResourceID)]:
		rejection{http.StatusNotFound, "NotFound", "The reported resource was not found."}.write(w)
	case s.indexOf(report.Name) >= 0:
		rejection{http.StatusConflict, "Conflict", "A report with this name exists."}.write(w)
	default:
		report.UniqueID, report.ReportedAt = uuid.NewString(), time.Now().UTC()
		s.reports = append(s.reports, report)
		writeJSON(w, http.StatusOK, report.resource())
	}
}

func (s *Server) getReport(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := s.indexOf(r.PathValue("name")); i >= 0 {
		writeJSON(w, http.StatusOK, s.reports[i].resource())
	} else {
		rejection{http.StatusNotFound, "NotFound", "There is no report with this name."}.write(w)
	}
}

func (s *Server) listReports(w http.ResponseWriter, r *http.Request) {
	reports := s.Reports()
	skip, _ := strconv.Atoi(r.FormValue("skip"))
	from := min(max(skip, 0), len(reports))
	to := min(from+pageSize, len(reports))
	page := struct {
		Value    []resource `json:"value"`
		NextLink string     `json:"nextLink,omitempty"`
	}{Value: []resource{}}
	for _, report := range reports[from:to] {
		page.Value = append(page.Value, report.resource())
	}
	if to < len(reports) {
		page.NextLink = fmt.Sprintf("%s%s?api-version=%s&skip=%d", origin(r), r.URL.Path, r.FormValue("api-version"), to)
	}
	writeJSON(w, http.StatusOK, page)
}

func (s *Server) indexOf(name string) int {
	return slices.IndexFunc(s.reports, func(r Report) bool { return strings.EqualFold(r.Name, name) })
}
