import { call, get } from './api.js';
import { check, dialog, field, fill, h } from './dom.js';

// queuer returns a function that queues runs, and only once a request that is sent again after a failure.
export function queuer() {
  const idempotency = new Map();
  return async request => {
    const text = JSON.stringify(request);
    if (!idempotency.has(text)) idempotency.set(text, crypto.getRandomValues(new Uint32Array(4)).join('-'));
    const run = await call('POST', '/runs', { body: request, headers: { 'Idempotency-Key': idempotency.get(text) } });
    idempotency.clear();
    return run;
  };
}

export function newRun(me) {
  const queue = queuer(), known = h('datalist', { id: 'repositories' });
  const repository = h('input', { name: 'repository', list: known.id, autocomplete: 'off', placeholder: me.key.owner ? 'None, or an absolute path' : 'None' });
  const settings = h('fieldset.stack', { hidden: true },
    h('.pair', field('Ref', h('input', { name: 'ref', placeholder: 'HEAD' })), field('Workflow', h('input', { name: 'workflow', placeholder: 'None' }))),
    h('.checks',
      me.key.caps.allow.map(value => check(`Allow ${value}`, { name: 'allow', value })),
      check('Ask for the rest', { name: 'ask', checked: true }),
      me.key.caps.allow.includes('write') && check('Push a branch', { name: 'branch' })));
  repository.addEventListener('input', () => { settings.hidden = !repository.value.trim(); });

  const offer = names => fill(known, [...new Set(names)].filter(Boolean).map(value => h('option', { value })));
  offer(me.repositories);
  if (me.key.owner) get('/runs').then(({ runs }) => offer([...me.repositories, ...runs.map(run => run.request.repository)]), () => {});

  async function submit(data) {
    const text = name => data.get(name).trim() || undefined;
    const work = text('repository') && {
      repository: text('repository'), ref: text('ref'), workflow: text('workflow'),
      allow: data.getAll('allow'), ask: data.has('ask'), deliver: data.has('branch') ? 'branch' : undefined,
    };
    location.hash = `#/runs/${(await queue({ prompt: text('prompt'), model: text('model'), ...work })).id}`;
  }
  dialog({ title: 'New run', verb: 'Queue', submit },
    field('Task', h('textarea', { name: 'prompt', rows: 4, placeholder: 'What should be done?' })),
    h('.pair', field('Repository', repository), field('Model', h('input', { name: 'model', placeholder: 'Default' }))),
    known, settings);
}
