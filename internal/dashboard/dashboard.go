// Package dashboard is the server's web page. It is a client of the API like any
// other: static files with no secret in them, which the browser runs as they are written.
package dashboard

import (
	"embed"
	"net/http"
	"strings"
)

//go:embed index.html assets
var files embed.FS

// policy lets the page load its own files and call its own server. With no
// trusted type on offer, a browser also refuses to parse any string as markup.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// Mount adds the page and its files to a mux.
func Mount(mux *http.ServeMux) {
	serve := func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("Cross-Origin-Opener-Policy", "same-origin")
		w.Header().Set("Referrer-Policy", "same-origin")
		if strings.HasSuffix(r.URL.Path, ".js") { // Windows may have registered another type
			w.Header().Set("Content-Type", "text/javascript; charset=utf-8")
		}
		http.FileServerFS(files).ServeHTTP(w, r)
	}
	mux.HandleFunc("GET /{$}", serve)
	mux.HandleFunc("GET /assets/{file}", serve)
}
