import { ended } from './api.js';
import { button, dialog, fill, h, mark } from './dom.js';
import { code, cost, tokens } from './format.js';
import { Transcript } from './transcript.js';

// A Board shows a workflow as a column for each phase and a card for each step.
export class Board {
  element = h('section.board', { 'aria-label': 'Workflow', tabindex: 0, hidden: true });
  #phases = new Map();
  #steps = new Map();
  // #used keeps what each step consumed, which a later attempt that reuses the step does not repeat.
  #used = new Map();
  // #logs has the entries of each step, over all attempts and rounds, and #reading the last to be opened.
  #logs = new Map();
  #reading;

  apply(name, data) {
    const step = this.#steps.get(data.id);
    switch (name) {
      case 'workflow_started':
        this.#phases.clear();
        this.#steps.clear();
        this.element.hidden = false;
        fill(this.element, data.phases.map(phase => this.#column(phase)));
        break;
      case 'phase_started':
        if (this.#phases.has(data.id)) this.#enter(this.#phases.get(data.id), { ...data, reached: true });
        break;
      case 'step_started':
        return this.#update(step, { state: 'running', model: data.model });
      case 'step_progress':
        return step?.state === 'running' && this.#update(step, { action: data.action, usage: data.usage });
      case 'child_entry':
        return this.#steps.has(data.name) && this.#log(this.#steps.get(data.name), data.entry);
      case 'step_held':
        return this.#update(step, { action: 'Waiting to be merged' });
      case 'step_ended':
        if (data.failure?.code === 'interrupted') return this.#update(step, { state: 'cancelled', action: 'Interrupted', usage: data.usage });
        if (!data.reused) this.#used.set(data.key, data.usage);
        return this.#update(step, { ...data, state: data.failure ? 'failed' : 'done', action: null, usage: this.#used.get(data.key) });
      case 'workflow_ended':
        return this.#halt(data.status === 'waiting' ? 'waiting' : 'cancelled');
      case 'status': case 'error':
        return ended(data.status) && this.#halt('cancelled');
    }
  }

  #column(outline) {
    const phase = { ...outline, tally: h('span.muted'), bar: h('progress', { 'aria-label': outline.id }), cards: h('.cards') };
    this.#phases.set(phase.id, phase);
    this.#enter(phase, outline);
    return h('.phase', h('header', h('h2', phase.id), phase.tally), phase.bar, phase.cards);
  }

  #enter(phase, { steps = [], skipped, round, reached }) {
    Object.assign(phase, { skipped, round, done: 0, steps: steps.map(step => ({ ...step, phase, card: h('details.step') })) });
    const absent = skipped ? 'Skipped' : phase.kind === 'repeat' ? 'Repeats the next phases' : reached ? 'Nothing to do' : 'Not planned yet';
    fill(phase.cards, steps.length ? phase.steps.map(step => step.card) : h('p.muted', absent));
    for (const step of phase.steps) {
      this.#steps.set(step.id, step);
      this.#draw(Object.assign(step, { state: 'queued' }));
    }
    this.#tally(phase);
  }

  #log(step, entry) {
    if (!this.#logs.has(step.id)) {
      this.#logs.set(step.id, []);
      this.#draw(step);
    }
    this.#logs.get(step.id).push(entry);
    if (this.#reading?.id === step.id) this.#reading.show(entry);
  }

  // read opens a step's transcript. Its questions are answered in the run's own.
  #read(id, summary) {
    const transcript = new Transcript({ request: {} });
    const show = ({ type, data }) => (type === 'user_message' ? transcript.told(data.text) : type !== 'question' && type !== 'answer' && transcript.apply(type, data));
    this.#logs.get(id).forEach(show);
    this.#reading = { id, show };
    dialog({ title: summary || id }, transcript.element);
  }

  #halt(state) {
    for (const step of this.#steps.values()) {
      if (step.state === 'running' || step.state === 'waiting') this.#update(step, { state, action: null });
    }
  }

  #update(step, change) {
    if (!step) return;
    const wasDone = step.state === 'done';
    this.#draw(Object.assign(step, change));
    step.phase.done += (step.state === 'done') - wasDone;
    this.#tally(step.phase);
  }

  #draw({ card, id, state, summary, action, failure, usage, model, result }) {
    const used = usage?.input && `${tokens(usage)} tokens · ${cost(usage)}`;
    fill(card,
      h('summary', { 'data-key': id }, mark(state), h('.what',
        h('.title', summary || id), action && h('p.muted', action), failure && h('p.problem', `${failure.code}: ${failure.message}`), used && h('p.muted', used))),
      h('p.muted', [id, model].filter(Boolean).join(' · ')),
      this.#logs.has(id) && button('', 'Transcript', () => this.#read(id, summary)),
      result !== undefined && code(typeof result === 'string' ? result : JSON.stringify(result, null, 2)));
  }

  #tally({ steps, done, round, tally, bar }) {
    fill(tally, [round && `round ${round}`, steps.length && `${done} of ${steps.length}`].filter(Boolean).join(' · '));
    Object.assign(bar, { max: steps.length || 1, value: done });
  }
}
