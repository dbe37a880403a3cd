// Package embedding asks an OpenAI-compatible endpoint for the vectors of texts.
package embedding

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/openai/openai-go/v3"

	"belay/internal/model"
	"belay/internal/model/wire"
)

const timeout = 10 * time.Second

// An Endpoint embeds with one model.
type Endpoint struct {
	model.Endpoint
	// Connect supplies the client, when one is first needed.
	Connect func() (*http.Client, error)
}

// Model returns the model's name.
func (e Endpoint) Model() string { return e.Info.Model }

// Embed returns a vector for each text, in order.
func (e Endpoint) Embed(ctx context.Context, texts []string) (vectors [][]float32, err error) {
	if e.Client, err = e.Connect(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	service := openai.EmbeddingService{Options: wire.OpenAIOptions(e.Endpoint)}
	response, err := service.New(ctx, openai.EmbeddingNewParams{Model: e.Model(), Input: openai.EmbeddingNewParamsInputUnion{OfArrayOfStrings: texts}})
	if err != nil {
		return nil, err
	}
	vectors = make([][]float32, len(response.Data))
	for _, item := range response.Data {
		if item.Index < 0 || int(item.Index) >= len(vectors) || vectors[item.Index] != nil || len(item.Embedding) == 0 {
			return nil, errors.New("the answer does not hold one vector for each text")
		}
		for _, value := range item.Embedding {
			vectors[item.Index] = append(vectors[item.Index], float32(value))
		}
	}
	return vectors, nil
}
