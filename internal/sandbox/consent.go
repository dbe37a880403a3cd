package sandbox

import (
	"context"
	"errors"
	"net"
	"slices"
	"strings"
	"sync"

	"belay/internal/event"
)

// A Host is what a command wants to reach.
type Host struct {
	// Name is a host name or a public address. If Private, it is an address with its port.
	Name string
	// Private marks this machine and its local networks.
	Private bool
}

// A Refusal is an error of [Options.Approve] that the gate gave.
type Refusal struct {
	Reason string
	event.Denial
}

func (r Refusal) Error() string { return r.Reason }

// consent asks once about a host, however many connections wait for the answer.
// The question is withdrawn with the connection that raised it, and another that
// still waits then raises it again.
func (p *proxy) consent(ctx context.Context, host Host) error {
	if slices.ContainsFunc(p.options.Hosts, host.matches) {
		return nil
	}
	for ctx.Err() == nil {
		p.mu.Lock()
		verdict := p.verdicts[host]
		if verdict == nil {
			verdict = sync.OnceValue(func() error { return p.ask(ctx, host) })
			p.verdicts[host] = verdict
		}
		p.mu.Unlock()
		if err := verdict(); !errors.Is(err, context.Canceled) {
			return err
		}
	}
	return ctx.Err()
}

func (p *proxy) ask(ctx context.Context, host Host) error {
	err := p.options.Approve(ctx, host)
	if err == nil {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if ctx.Err() != nil {
		delete(p.verdicts, host)
		return context.Canceled
	}
	refusal, _ := errors.AsType[Refusal](err)
	refusal.Reason = host.Name + " was not granted: " + err.Error()
	p.refused, p.refusals = append(p.refused, host), append(p.refusals, refusal)
	return refusal
}

// matches reports whether an entry of the settings grants the host. Only its
// very address grants a private one.
func (h Host) matches(pattern string) bool {
	pattern = strings.ToLower(pattern)
	if h.Private {
		address, _, _ := net.SplitHostPort(h.Name)
		return pattern == h.Name || pattern == address
	}
	domain, wild := strings.CutPrefix(pattern, "*.")
	return pattern == h.Name || pattern == "*" || wild && strings.HasSuffix(h.Name, "."+domain)
}

// begin lets a new command ask again about refused hosts. It returns a mark for refusedSince.
func (p *proxy) begin() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, host := range p.refused {
		delete(p.verdicts, host)
	}
	p.refused = nil
	return len(p.refusals)
}

func (p *proxy) refusedSince(mark int) []Refusal {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.refusals[mark:])
}
