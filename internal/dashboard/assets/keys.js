import { call, get, poll, post } from './api.js';
import { button, check, dialog, field, fill, h, heading, icon, toast } from './dom.js';
import { ago, code, dollars } from './format.js';

export async function keys({ me, signal }) {
  const list = h('.stack');
  const refresh = await poll(() => get('/keys', signal), ({ keys }) => {
    const rows = wanted => keys.filter(wanted).map(key => row(key, me, () => refresh()));
    const revoked = rows(key => key.revoked);
    fill(list, h('.card.rows', rows(key => !key.revoked)), revoked.length > 0 &&
      h('details.thought', h('summary', icon('next'), `${revoked.length} revoked`), h('.card.rows', revoked)));
  }, signal);
  return [heading('Keys', button('primary', [icon('plus'), 'New key'], () => mint(me, refresh))), list];
}

function row(key, me, refresh) {
  const { allow, maxCost } = key.caps, own = key.id === key.account;
  const notes = [
    key.user, own && key.admin && 'administrator', own ? ['read', ...allow].join(', ') : 'stands in for another key',
    key.expires && `expires ${new Date(key.expires).toLocaleDateString('en-US', { month: 'short', day: 'numeric' })}`,
  ];
  const act = (label, open) => button('', label, () => open(key, refresh), { 'data-key': label + key.id, 'aria-label': `${label} ${key.name || key.id}` });
  return h('.row.key',
    h('span.mark', icon('keys')),
    h('.what', h('.title', key.name || key.id, key.id === me.key.id && h('span.badge', 'this browser')), h('.notes', notes.filter(Boolean).map(note => h('span', note)))),
    h('.figures', own && h('span', dollars(key.spent), maxCost && ` of ${dollars(maxCost)}`), ago(key.created)),
    !key.revoked && h('.actions', me.key.admin && own && act('Caps', cap), !(key.owner && own) && act('Revoke', revoke)));
}

const capFields = ({ allow, maxCost }) => [
  h('.checks', ['write', 'shell', 'network'].map(value => check(`May allow ${value}`, { name: 'allow', value, checked: allow.includes(value) }))),
  field('US dollars a month', h('input', { name: 'maxCost', type: 'number', min: 0.01, step: 'any', value: maxCost, placeholder: 'No limit' })),
];

const capsOf = data => ({ allow: data.getAll('allow'), maxCost: Number(data.get('maxCost')) });

function mint(me, refresh) {
  const forUser = h('fieldset.stack', { hidden: true }, capFields({ allow: ['write', 'shell'] }), check('Administrator', { name: 'admin' }));
  async function submit(data) {
    const user = data.get('user')?.trim();
    const { secret } = await post('/keys', { name: data.get('name'), ...user && { user, admin: data.has('admin'), caps: capsOf(data) } });
    const copy = () => navigator.clipboard.writeText(secret).then(() => toast('Copied.'));
    dialog({ title: 'Copy the key now' }, h('p.muted', 'The server keeps only its hash, so it is not shown again.'), code(secret), navigator.clipboard && button('', 'Copy', copy));
    await refresh();
  }
  dialog({ title: 'New key', verb: 'Mint', submit },
    field('Name', h('input', { name: 'name', required: true, placeholder: 'What it is for' })),
    me.key.admin && [field('User', h('input', { name: 'user', placeholder: 'Yourself', input: event => { forUser.hidden = !event.target.value.trim(); } })), forUser]);
}

function cap(key, refresh) {
  const submit = data => call('PUT', `/keys/${key.id}/caps`, { body: capsOf(data) }).then(refresh);
  dialog({ title: `Caps for ${key.user}`, verb: 'Save', submit }, capFields(key.caps));
}

function revoke(key, refresh) {
  const submit = () => call('DELETE', `/keys/${key.id}`).then(refresh);
  dialog({ title: `Revoke ${key.name || key.id}?`, verb: 'Revoke', danger: true, submit },
    h('p.muted', key.id === key.account ? 'It stops working, with every key that stands in for it. Their runs are cancelled.' : 'It stops working, and its runs are cancelled.'));
}
