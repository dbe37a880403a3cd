import { call, ended, follow, get, post, send } from './api.js';
import { Board } from './board.js';
import { diff } from './diff.js';
import { backLink, badge, button, dialog, fill, h, heading, icon, scrollToEnd } from './dom.js';
import { ago, baseName, code, cost, duration, tokens } from './format.js';
import { stateOf } from './runs.js';
import { Transcript } from './transcript.js';

// The events after which a run's record has changed.
const recorded = new Set(['status', 'done', 'error', 'question', 'answer', 'reply', 'spent']);
const maxShownPatch = 2 << 20;
// Of a long run, these are drawn only if they are among its last events.
const ofSteps = new Set(['request_started', 'text_delta', 'reasoning_delta', 'reply', 'tool_started', 'tool_output', 'tool_result', 'child_progress', 'todos']);
const usualShown = 2000;

export async function run({ id, query, signal }) {
  let record = await get(`/runs/${id}`, signal), due;
  const known = record.lastEvent, shown = Number(query.get('last')) || usualShown;
  const earlier = h('p.note', { hidden: true }, h('a', { href: `#/runs/${id}?last=${4 * shown}` }, 'Show earlier steps'));
  const board = new Board(), transcript = new Transcript(record, [board.element, earlier]);
  const head = h('.pinned'), summary = h('dl.summary.card'), changes = h('section.changes');

  function show() {
    fill(head, heading(record.title, actions(record, refresh)));
    fill(summary, facts(record));
    if (record.patchBytes && !changes.firstChild) showChanges(changes, record, signal);
  }
  async function refresh() {
    const latest = await get(`/runs/${id}`, signal);
    if (latest.lastEvent >= record.lastEvent) record = latest;
    show();
  }
  show();
  follow(id, (name, data, number) => {
    if (number <= known - shown && ofSteps.has(name)) earlier.hidden = false;
    else transcript.apply(name, data, number > known);
    board.apply(name, data);
    if (number === known && !ended(record.status)) scrollToEnd();
    if (number > known && recorded.has(name)) due ??= setTimeout(() => { due = null; refresh().catch(() => {}); }, 200);
  }, signal);
  return [backLink('#/runs', 'Runs'), head, summary, transcript.element, changes];
}

export function cancelButton(run, then) {
  const submit = async () => { await post(`/runs/${run.id}/cancel`); await then?.(); };
  return button('', 'Cancel run', () => dialog({ title: 'Cancel this run?', verb: 'Cancel run', danger: true, submit },
    h('p.muted', 'It stops at once. What it has changed so far is kept as a patch.')), { 'data-key': 'cancel' });
}

function actions(run, refresh) {
  if (!ended(run.status)) return !run.cancelling && cancelButton(run, refresh);
  const submit = async () => { await call('DELETE', `/runs/${run.id}`); location.hash = '#/runs'; };
  return button('', 'Delete', () => dialog({ title: 'Delete this run?', verb: 'Delete', danger: true, submit },
    h('p.muted', 'Its transcript and its patch are removed for good.')));
}

function facts(run) {
  const { repository, chat, allow } = run.request;
  const all = [
    ['Status', badge(stateOf(run), run.cancelling ? 'cancelling' : stateOf(run))],
    repository && ['Repository', [h('span', { title: repository }, baseName(repository)), ' ', run.commit && h('code', run.commit.slice(0, 7))]],
    repository && ['Allowed', ['read', ...allow ?? []].join(', ')],
    ['Queued', ago(run.created)],
    run.started && run.ended && ['Took', duration(new Date(run.ended) - new Date(run.started))],
    ['Tokens', tokens(run.usage)],
    ['Cost', cost(run.usage)],
    chat && ['Chat', h('a', { href: `#/chats/${chat}` }, 'Open')],
  ];
  return all.filter(Boolean).map(([name, value]) => h('', h('dt', name), h('dd', value)));
}

async function showChanges(section, run, signal) {
  const patch = async () => (await send('GET', `/runs/${run.id}/patch`, { signal })).blob();
  async function download() {
    const href = URL.createObjectURL(await patch());
    h('a', { href, download: `${run.id}.patch` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }
  fill(section,
    h('header.heading', h('h2', 'Changes'), button('', [icon('download'), 'Download patch'], download)),
    run.branch && h('p.muted', 'Pushed as the branch ', h('code', run.branch)),
    h('p.muted', 'To take them, at the top of the repository:'),
    code(`belay tasks patch ${run.id} | git apply --3way`));
  try {
    section.append(run.patchBytes > maxShownPatch ? h('p.muted', 'The patch is too large to show here.') : diff(await (await patch()).text()));
  } catch (error) {
    section.append(h('p.problem', error.message));
  }
}
