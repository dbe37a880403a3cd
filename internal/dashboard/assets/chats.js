import { ended, follow, get, poll, post } from './api.js';
import { queuer } from './compose.js';
import { backLink, empty, fill, form, h, heading, icon, scrollToEnd } from './dom.js';
import { ago, cost, prose } from './format.js';
import { cancelButton } from './run.js';
import { pagedList } from './runs.js';
import { outcome, promptBubble, Transcript } from './transcript.js';

export async function chats({ signal }) {
  const row = chat => h('a.row', { href: `#/chats/${chat.id}`, 'data-key': chat.id },
    h('span.mark', icon('chats')), h('.what', h('.title', chat.title || 'Untitled')), h('.figures', ago(chat.updated)));
  const list = await pagedList('chats', {}, row, empty('No chats yet', 'A chat is a series of runs that remember each other.'), signal);
  return [heading('Chats', h('a.button.primary', { href: '#/chats/new' }, icon('plus'), 'New chat')), list];
}

export async function chat({ id, signal }) {
  const head = h('', heading('New chat')), turns = h('.turns'), shown = new Set(), queue = queuer(), isNew = id === 'new';
  let last, refresh;

  async function load() {
    const { runs } = await get(`/runs?chat=${id}&limit=1`, signal);
    return runs.length && shown.has(runs[0].id) ? null : get(`/chats/${id}`, signal);
  }
  function show(chat) {
    if (!chat) return;
    fill(head, heading(chat.title || 'Untitled'), chat.runs?.length === 100 && h('p.muted', 'These are the latest 100 runs of the chat.'));
    for (const run of chat.runs ?? []) {
      if (!shown.has(run.id)) turns.append(turn(last = run, signal));
      shown.add(run.id);
    }
  }
  if (!isNew) refresh = await poll(load, show, signal);

  const input = h('textarea', { name: 'prompt', rows: 2, required: true, autofocus: true, 'aria-label': 'Message', placeholder: 'Write a message' });
  // A follow-up goes to the model and the repository of the run before, which it may only read without asking.
  async function submit(data) {
    const { model, repository, ref } = last?.request ?? {};
    if (id === 'new') ({ id } = await post('/chats', {}));
    await queue({ prompt: data.get('prompt'), chat: id, model, repository, ref, ask: Boolean(repository) });
    input.value = '';
    if (isNew) location.replace(`#/chats/${id}`);
    else await refresh().then(scrollToEnd);
  }
  setTimeout(scrollToEnd);
  return h('.chat', backLink('#/chats', 'Chats'), head, turns, form('composer', submit, input, h('button.primary', { 'aria-label': 'Send', title: 'Send (Ctrl+Enter)' }, icon('send'))));
}

function turn(run, signal) {
  const footer = h('footer');
  const sign = ({ usage }, ...more) => fill(footer, h('a', { href: `#/runs/${run.id}` }, 'View run'), usage && h('span', cost(usage)), ago(run.created), more);
  if (ended(run.status)) {
    return h('article', h('.transcript', promptBubble(run.request.prompt ?? run.title), prose(run.output ?? ''), outcome(run)), sign(run));
  }
  const transcript = new Transcript(run);
  follow(run.id, (name, data) => transcript.apply(name, data, true), signal).then(async () => sign(await get(`/runs/${run.id}`, signal))).catch(() => {});
  return h('article', transcript.element, sign({}, cancelButton(run)));
}
