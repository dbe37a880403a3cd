import { get, signedIn, signOut } from './api.js';
import { chat, chats } from './chats.js';
import { newRun } from './compose.js';
import { cost } from './cost.js';
import { button, dialog, empty, fill, h, heading, icon } from './dom.js';
import { keys } from './keys.js';
import { run } from './run.js';
import { runs } from './runs.js';
import { approveLogin, enter, signInPage } from './signin.js';

// A view is given {id, query, me, signal} and returns its elements. signal ends when it is left.
const sections = {
  runs: { label: 'Runs', list: runs, item: run },
  chats: { label: 'Chats', list: chats, item: chat },
  cost: { label: 'Cost', list: cost },
  keys: { label: 'Keys', list: keys },
};

const app = document.getElementById('app');
let me, leaving;

async function route() {
  leaving?.abort();
  const { signal } = leaving = new AbortController();
  const [path, search] = location.hash.replace(/^#\/?/, '').split('?');
  const [name, id] = (path || 'runs').split('/');
  const query = new URLSearchParams(search);
  let page;
  try {
    if (name === 'enter') {
      page = await enter(query);
    } else if (!signedIn()) {
      page = signInPage();
    } else {
      me ??= await get('/whoami', signal);
      const context = { id: id && encodeURIComponent(id), query, me, signal };
      page = name === 'login' ? approveLogin(context) : shell(name, await view(name, context));
    }
  } catch (error) {
    page = me ? shell(name, failure(error)) : h('main.gate', h('.card.stack', failure(error)));
  }
  if (!signal.aborted) show(page);
}

function view(name, context) {
  const open = Object.hasOwn(sections, name) && sections[name][context.id ? 'item' : 'list'];
  if (!open) throw new Error('There is no such page.');
  return open(context);
}

const failure = error => [heading('That did not work'), empty(error.message, button('', 'Try again', route))];

function show(page) {
  document.querySelector('dialog')?.close();
  document.body.classList.remove('offline');
  fill(app, page);
  scrollTo(0, 0);
  if (!app.contains(document.activeElement)) (app.querySelector('[autofocus]') ?? app.querySelector('main'))?.focus({ preventScroll: true });
}

function shell(current, content) {
  const main = h('main', { tabindex: -1 }, h('p.outage', { role: 'status' }, 'The server cannot be reached. Trying again…'), content);
  return h('.shell',
    button('skip', 'Skip to the content', () => main.focus()),
    h('aside',
      h('a.brand', { href: '#/runs' }, h('img', { src: '/assets/mark.svg', alt: '' }), 'belay'),
      h('nav', { 'aria-label': 'Sections' }, Object.entries(sections).map(([name, { label }]) =>
        h('a', { href: `#/${name}`, 'aria-current': name === current && 'page' }, icon(name), label))),
      h('.account',
        h('span.user', me.key.user),
        button('quiet.wide-only', '?', showShortcuts, { 'aria-label': 'Keyboard shortcuts', title: 'Keyboard shortcuts' }),
        button('quiet', icon('theme'), switchTheme, { 'aria-label': 'Switch theme', title: 'Switch theme' }),
        button('quiet', icon('leave'), () => signOut(me), { 'aria-label': 'Sign out', title: 'Sign out' }))),
    main);
}

// switchTheme stores a theme only while it differs from the system's.
function switchTheme() {
  if (localStorage.getItem('belay.theme')) localStorage.removeItem('belay.theme');
  else localStorage.setItem('belay.theme', matchMedia('(prefers-color-scheme: dark)').matches ? 'light' : 'dark');
  applyTheme();
}

function applyTheme() {
  document.documentElement.dataset.theme = localStorage.getItem('belay.theme') ?? '';
}

function moveFocus(by) {
  const rows = [...app.querySelectorAll('a.row, .transcript summary')];
  rows[Math.max(0, rows.indexOf(document.activeElement) + by)]?.focus();
}

// No shortcut approves or cancels, so a stray key can do no harm.
const shortcuts = {
  ...Object.fromEntries(Object.entries(sections).map(([name, { label }], i) => [i + 1, [label, () => { location.hash = `#/${name}`; }]])),
  n: ['New run', () => newRun(me)],
  j: ['Next row', () => moveFocus(1)],
  k: ['Previous row', () => moveFocus(-1)],
  t: ['Switch theme', switchTheme],
  '?': ['These shortcuts', showShortcuts],
};

function showShortcuts() {
  dialog({ title: 'Keyboard shortcuts' }, h('dl.facts', Object.entries(shortcuts).map(([key, [label]]) => [h('dt', h('kbd', key)), h('dd', label)])));
}

addEventListener('keydown', event => {
  const typing = event.target.closest('input, textarea, select') || document.querySelector('dialog[open]');
  if (!me || typing || event.ctrlKey || event.metaKey || event.altKey || !shortcuts[event.key]) return;
  event.preventDefault();
  shortcuts[event.key][1]();
});

function restart() {
  me = null;
  route();
}

addEventListener('hashchange', route);
addEventListener('belay-session', restart);
addEventListener('storage', event => (event.key === 'belay.theme' ? applyTheme() : restart()));
applyTheme();
route();
