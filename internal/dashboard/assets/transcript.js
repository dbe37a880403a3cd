import { ended, post } from './api.js';
import { diff } from './diff.js';
import { button, fill, form, h, icon, mark, scrollToEnd } from './dom.js';
import { code, duration, plain, prose } from './format.js';

const verbs = {
  read_file: 'Read', read_many_files: 'Read', search_files: 'Search', list_files: 'List',
  replace_in_file: 'Edit', multi_edit: 'Edit', apply_patch: 'Edit', write_file: 'Write', run_shell: 'Run',
};

export const promptBubble = text => h('.prompt', text);

export const outcome = ({ status, error }) =>
  status !== 'done' && h(`.outcome.${status}`, mark(status), error ? h('p', h('code', error.code), ' ', error.message) : h('p', 'Cancelled.'));

// A Transcript turns the events of one run into its story. Each method named
// for an event takes that event's data.
export class Transcript {
  #run;
  #log = h('.log');
  #activity = h('.activity', { role: 'status' });
  // #draft is the reply under way, #said the text of the last whole one, and #asking the open question.
  #draft;
  #said = '';
  #asking;
  #calls = new Map();

  // lead, if given, stands between the prompt and the story.
  constructor(run, lead) {
    this.#run = run;
    this.element = h('section.transcript', { 'aria-label': 'Transcript' }, run.request.prompt && promptBubble(run.request.prompt), lead, this.#log, this.#activity);
  }

  // apply keeps the end of the page in view for news, if it was in view.
  apply(name, data, news) {
    const atEnd = news && document.documentElement.scrollHeight - innerHeight - scrollY < 120;
    if (Object.hasOwn(this.#on, name)) this.#on[name](data);
    if (atEnd && this.element.isConnected) scrollToEnd();
  }

  // told adds what a workflow's step was asked, folded since it is long.
  told(text) { this.#add(h('details.thought', h('summary', icon('next'), 'Prompt'), h('p', text))); }

  #on = {
    status: progress => this.#progress(progress),
    done: progress => this.#progress(progress),
    error: progress => this.#progress(progress),
    request_started: () => this.#withdraw(),
    retracted: () => this.#withdraw(),
    text_delta: ({ text }) => (this.#draft ??= this.#add(h('.prose.draft'))).append(text),
    reasoning_delta: () => this.#doing('running', 'Thinking'),
    reply: ({ text = '', reasoning }) => {
      this.#withdraw();
      if (reasoning) this.#add(h('details.thought', h('summary', icon('next'), 'Reasoning'), h('p', reasoning)));
      if (text.trim()) this.#add(prose(this.#said = text));
      this.#doing('running', 'Working');
    },
    tool_started: ({ callId, tool, summary }) => this.#calls.set(callId, this.#call(tool, summary)),
    tool_output: ({ callId, text }) => this.#calls.get(callId)?.print(text),
    child_progress: ({ callId, name, action }) => action && this.#calls.get(callId)?.print(`${name}: ${action}\n`),
    tool_result: result => {
      (this.#calls.get(result.callId) ?? this.#call(result.tool)).finish(result);
      this.#calls.delete(result.callId);
    },
    question: question => {
      this.#asking = { question, card: this.#add(guarded(questionCard(this.#run, question))) };
      this.#doing();
    },
    answer: ({ consent, text }) => {
      this.#settle([{ once: 'Allowed once', always: 'Allowed always', no: 'Denied' }[consent] ?? 'Answered', text].filter(Boolean).join(': '));
      this.#doing('running', 'Working');
    },
    turn_ended: () => this.#doing(),
    todos: ({ items }) => this.#add(h('ul.todos.card', items?.map(({ content, status }) =>
      h('li', mark({ completed: 'done', in_progress: 'running' }[status] ?? 'queued'), content)))),
    notice: ({ text, warning }) => this.#note(text, warning),
    retrying: ({ model, reason }) => this.#note(`${model}: ${reason}; trying again`, true),
    model_switched: ({ from, to, reason }) => this.#note(`${to} takes over from ${from}: ${reason}`, true),
    compacted: () => this.#note('Earlier steps were summarized to make room.'),
  };

  #add(element) { return this.#log.appendChild(element); }
  #note(text, warning) { this.#add(h(`p.note.${warning ? 'warning' : ''}`, text)); }

  #doing(state, label) {
    if (this.#activity.textContent !== label) fill(this.#activity, state && [mark(state), label]);
  }

  #withdraw() {
    this.#draft?.remove();
    this.#draft = null;
  }

  // settle replaces the open question by a line on how it ended.
  #settle(verdict) {
    this.#asking?.card.replaceWith(h('p.note', h('strong', verdict), ' · ', this.#asking.question.text));
    this.#asking = null;
  }

  #progress(progress) {
    this.#settle('Not answered');
    this.#calls.forEach(call => call.interrupt());
    if (ended(progress.status)) return this.#end(progress);
    if (progress.status === 'running' && progress.attempt > 1) {
      this.#withdraw();
      this.#note(`The worker was lost. Attempt ${progress.attempt} goes on from the last finished step.`, true);
    }
    this.#doing(progress.status, progress.status === 'queued' ? 'Waiting for a worker' : 'Working');
  }

  #end(progress) {
    const output = (this.#run.output || progress.output || '').trim();
    this.#doing();
    this.#draft?.classList.remove('draft');
    if (output && !this.#draft && !this.#said.trim().startsWith(output)) {
      this.#add(prose(output));
      if (this.#run.output ? this.#run.truncated : progress.truncated) this.#note('This is only the start of the output; belay tasks show has more.', true);
    }
    if (progress.status !== 'done') this.#add(outcome(progress));
  }

  #call(tool, subject = '') {
    const state = h('span', mark('running')), took = h('span.took'), body = h('.body');
    const details = this.#add(h('details.call',
      h('summary', state, h('strong', Object.hasOwn(verbs, tool) ? verbs[tool] : tool), h('code', plain(subject)), took, icon('next')), body));
    let printed, scrolling;
    return {
      print(text) {
        if (!printed) [printed, details.open] = [body.appendChild(code('')), true];
        printed.append(plain(text));
        // Measuring lays the whole page out, which a replay must not do for each call.
        scrolling ??= requestAnimationFrame(() => {
          scrolling = null;
          if (printed.isConnected) printed.scrollTop = printed.scrollHeight;
        });
      },
      interrupt: () => fill(state, mark('cancelled', 'interrupted')),
      finish(result) {
        fill(state, mark(result.failed ? 'failed' : 'done'));
        fill(took, result.ms && duration(result.ms));
        fill(body, result.diff ? diff(result.diff) : code(result.text || 'No output.'));
        details.open = Boolean(result.diff || result.failed);
      },
    };
  }
}

// guarded keeps the second half of a double click off a card that has taken the place of another.
function guarded(card) {
  for (const control of card.querySelectorAll('button')) {
    control.disabled = true;
    setTimeout(() => { control.disabled = false; }, 500);
  }
  return card;
}

function questionCard(run, { id, text, choices = [], approval }) {
  const answer = fields => post(`/runs/${run.id}/answer`, { id, ...fields });
  const card = (...content) => h('section.question.stack', { role: 'alert' }, h('h2', mark('waiting'), approval ? 'Approval needed' : 'Your answer is needed'), h('p', plain(text)), content);
  if (!approval) {
    // A workflow's approval takes any other text for a refusal.
    const open = run.kind !== 'workflow' || !choices.length;
    return card(
      choices.length > 0 && h('.actions', choices.map(choice => button('', choice, () => answer({ text: choice })))),
      open && form('actions', data => answer({ text: data.get('text') }),
        h('input', { name: 'text', required: true, 'aria-label': 'Your answer', placeholder: 'Your answer' }), h('button.primary', 'Send')));
  }
  const { command, dir, timeoutS, paths, hosts, rules, unsandboxed } = approval;
  const facts = [['Folder', dir], ['Timeout', timeoutS && duration(timeoutS * 1000)], ['Writes', !approval.diff && paths?.join(', ')], ['Hosts', hosts?.join(', ')], ['Always allows', rules?.join(', ')]];
  const reason = h('input', { 'aria-label': 'Why not', placeholder: 'If you deny it, say why (optional)' });
  return card(
    [command, approval.arguments].filter(Boolean).map(code),
    approval.diff && diff(approval.diff),
    unsandboxed && h('p.problem', 'It runs outside the sandbox, with all the worker’s files and the network.'),
    h('dl.facts', facts.filter(([, value]) => value).map(([name, value]) => [h('dt', name), h('dd', plain(value))])),
    h('.actions', reason,
      button('', 'Deny', () => answer({ consent: 'no', text: reason.value })),
      rules?.length && button('', 'Always allow', () => answer({ consent: 'always' })),
      button('primary', 'Allow once', () => answer({ consent: 'once' }))));
}
