import { post, redeem, signIn } from './api.js';
import { button, field, form, h, heading } from './dom.js';

const gate = (title, ...content) =>
  h('main.gate', { tabindex: -1 }, h('.card.stack', h('img', { src: '/assets/mark.svg', alt: 'belay' }), heading(title), content));

export function signInPage(problem) {
  const submit = data => signIn(data.get('key').trim()).catch(error => {
    throw error.status === 401 ? new Error('That key is unknown or revoked.') : error;
  });
  return gate('Sign in',
    problem && h('p.problem', { role: 'alert' }, problem),
    h('p.muted', 'Run ', h('code', 'belay dashboard'), ' in a terminal, or paste the key that your administrator gave you.'),
    form('stack', submit,
      field('Key', h('input', { name: 'key', type: 'password', placeholder: 'belay_…', pattern: '\\s*[!-~]+\\s*', autocomplete: 'current-password', required: true, autofocus: true })),
      h('button.primary', 'Sign in')));
}

// enter redeems the code of a link, and first takes it out of the address.
export async function enter(query) {
  history.replaceState(null, '', query.has('run') ? `#/runs/${encodeURIComponent(query.get('run'))}` : '#/runs');
  try {
    await redeem(query.get('code') ?? '');
  } catch (error) {
    return signInPage(error.status === 401 ? 'This link has been used, or is over two minutes old.' : error.message);
  }
}

// approveLogin answers `belay login`. The code goes only to a loopback port, and is useless without the terminal's verifier.
export function approveLogin({ id, query, me }) {
  const onward = h('a.button', { href: '#/runs' }, 'Open the dashboard');
  if (id === 'approved') return gate('Approved', h('p.muted', 'Go back to your terminal. You can close this page.'), onward);
  if (id === 'declined') return gate('Declined', h('p.muted', 'The terminal was not signed in.'), onward);

  const { name = 'belay', port, state, challenge } = Object.fromEntries(query);
  if (!/^\d{1,5}$/.test(port) || port > 65535 || !state || !challenge) {
    return gate('This link is incomplete', h('p.muted', 'Run ', h('code', 'belay login'), ' again, and open the whole address.'), onward);
  }
  const reply = fields => location.assign(`http://127.0.0.1:${port}/callback?${new URLSearchParams({ state, ...fields })}`);
  return gate('Sign in this terminal?',
    h('p', h('strong', name.slice(0, 80)), ' gets a key that acts as ', h('strong', me.key.user), ' on ', location.host, '.'),
    h('p.muted', 'Approve only if you have just run ', h('code', 'belay login'), ' on this machine.'),
    h('.actions',
      button('', 'Decline', () => reply({ error: 'access_denied' })),
      button('primary', 'Approve', async () => reply(await post('/login/codes', { name, challenge })))));
}
