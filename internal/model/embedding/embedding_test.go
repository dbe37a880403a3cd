package embedding

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"belay/internal/model"
)

func TestEmbedOrdersVectorsAndRefusesBadAnswers(t *testing.T) {
	t.Parallel()
	for data, want := range map[string]string{
		`{"index":1,"embedding":[2]},{"index":0,"embedding":[1]}`: "[[1] [2]]",
		`{"index":0,"embedding":[2]},{"index":0,"embedding":[1]}`: "",
		`{"index":0,"embedding":[2]},{"index":9,"embedding":[1]}`: "",
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/v1/embeddings" || r.Header.Get("Authorization") != "Bearer made-up" {
				t.Errorf("%s was asked, with %v", r.URL, r.Header)
			}
			w.Header().Set("Content-Type", "application/json")
			io.WriteString(w, `{"data":[`+data+`]}`)
		}))
		endpoint := Endpoint{
			Endpoint: model.Endpoint{BaseURL: server.URL + "/v1", APIKey: "made-up"},
			Connect:  func() (*http.Client, error) { return server.Client(), nil },
		}
		vectors, err := endpoint.Embed(t.Context(), []string{"a", "b"})
		if server.Close(); (err != nil) != (want == "") || err == nil && fmt.Sprint(vectors) != want {
			t.Errorf("%s gives %v, %v", data, vectors, err)
		}
	}
}
