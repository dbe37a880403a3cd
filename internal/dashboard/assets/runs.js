import { get, poll } from './api.js';
import { newRun } from './compose.js';
import { badge, button, empty, fill, h, heading, icon, mark, segments } from './dom.js';
import { ago, baseName, cost } from './format.js';

export const stateOf = run => (run.question ? 'waiting' : run.status);

// pagedList keeps a listing of the API current, and offers its older pages.
export async function pagedList(name, filter, row, none, signal) {
  const list = h('');
  let pages = 1;
  async function load() {
    const items = [];
    let after = '';
    for (let n = 0; n < pages && (n === 0 || after); n++) {
      const page = await get(`/${name}?${new URLSearchParams({ ...filter, after })}`, signal);
      items.push(...page[name]);
      after = page.next;
    }
    return { items, more: Boolean(after) };
  }
  const refresh = await poll(load, ({ items, more }) => fill(list,
    items.length ? h('.card.rows', items.map(row)) : none,
    more && button('more', 'Show older', () => { pages++; return refresh(); }, { 'data-key': 'more' })), signal);
  return list;
}

export async function runs({ query, me, signal }) {
  const status = query.get('status') ?? '';
  const filters = ['', 'running', 'queued', 'done', 'failed', 'cancelled'].map(value => [value, value || 'all', `#/runs?status=${value}`]);
  const none = status
    ? empty('Nothing here', 'No run has this status.')
    : empty('No runs yet', 'Start one here, or in a terminal with ', h('code', 'belay task "Fix the failing test"'));
  const list = await pagedList('runs', { status }, row, none, signal);
  return [heading('Runs', button('primary', [icon('plus'), 'New run'], () => newRun(me))), segments('Status', status, filters), list];
}

function row(run) {
  const { repository, workflow } = run.request;
  const notes = [repository ? baseName(repository) : 'prompt', workflow && 'workflow', run.branch ? 'branch' : run.patchBytes && 'patch', run.error?.code.replaceAll('_', ' ')];
  return h('a.row', { href: `#/runs/${run.id}`, 'data-key': run.id },
    mark(stateOf(run)),
    h('.what', h('.title', run.title), h('.notes', notes.filter(Boolean).map(note => h('span', note)))),
    run.question && badge('waiting', 'needs you'),
    h('.figures', h('span', cost(run.usage)), ago(run.created)));
}
