package mcp

import (
	"context"
	"fmt"
	"iter"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// maxListed is the most entries that one list may have, over all its pages.
const maxListed = 5000

// A Catalog is what a server offered at one moment. It never changes.
type Catalog struct {
	// Instructions are the server's advice on using it.
	Instructions string
	Tools        []*sdk.Tool
	Prompts      []*sdk.Prompt
	HasResources bool
}

// list reads the catalog. The caller holds s.listing.
func (s *Server) list(ctx context.Context, session *sdk.ClientSession) (err error) {
	s.stale.Store(false)
	hello := session.InitializeResult()
	catalog := &Catalog{Instructions: hello.Instructions}
	offers := hello.Capabilities
	if offers == nil {
		offers = &sdk.ServerCapabilities{}
	}
	catalog.HasResources = offers.Resources != nil
	// Some servers have tools and do not say so.
	if catalog.Tools, err = collect(session.Tools(ctx, nil)); err != nil && (offers.Tools != nil || refusalIn(err) == nil) {
		return err
	}
	if offers.Prompts != nil {
		if catalog.Prompts, err = collect(session.Prompts(ctx, nil)); err != nil && refusalIn(err) == nil {
			return err
		}
	}
	s.catalog.Store(catalog)
	return nil
}

func collect[T any](pages iter.Seq2[*T, error]) (all []*T, _ error) {
	for item, err := range pages {
		if err != nil {
			return nil, err
		}
		if len(all) == maxListed {
			return nil, reason(fmt.Sprintf("it lists more than %d entries", maxListed))
		}
		if item != nil {
			all = append(all, item)
		}
	}
	return all, nil
}
