package runs

import (
	"context"
	"errors"

	"belay/internal/app"
	"belay/internal/event"
)

func (a *attempt) runWorkflow(context.Context, *app.Agent) (event.TurnEnded, error) {
	return event.TurnEnded{}, errors.New("this worker cannot run workflows")
}
