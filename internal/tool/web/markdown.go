package web

import (
	"cmp"
	"context"
	"errors"
	"net/url"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// markdown converts a page that came from address. It gives up when ctx ends, or after patience.
func markdown(ctx context.Context, page string, address *url.URL) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, errors.New("converting it took too long"))
	defer cancel()
	// Escapes help a renderer, but would change the names that a model copies, and hide a secret from the masker.
	c := converter.NewConverter(
		converter.WithEscapeMode(converter.EscapeModeDisabled),
		converter.WithPlugins(base.NewBasePlugin(), commonmark.NewCommonmarkPlugin(), table.NewTablePlugin(table.WithCellPaddingBehavior(table.CellPaddingBehaviorMinimal))),
	)
	c.Register.PreRenderer(func(_ converter.Context, doc *html.Node) { flatten(doc, 0) }, 0)
	c.Register.Renderer(func(converter.Context, converter.Writer, *html.Node) converter.RenderStatus {
		if ctx.Err() != nil {
			return converter.RenderSuccess // so nothing inside is rendered
		}
		return converter.RenderTryNext
	}, 0)
	text, err := c.ConvertString(page, converter.WithDomain(address.String()))
	return text, cmp.Or(context.Cause(ctx), err)
}

// flatten makes plain blocks of the lists and quotations that are nested very
// deep. Each level indents all the lines inside it anew, so they cost its square.
func flatten(n *html.Node, depth int) {
	const deepest = 16
	switch n.DataAtom {
	case atom.Ul, atom.Ol, atom.Blockquote:
		depth++
		fallthrough
	case atom.Li:
		if depth > deepest {
			n.DataAtom, n.Data = atom.Div, "div"
		}
	}
	for child := range n.ChildNodes() {
		flatten(child, depth)
	}
}
