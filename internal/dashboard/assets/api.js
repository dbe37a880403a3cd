// The key is kept in localStorage and not in a cookie: cookies ignore ports, so
// every other program on a loopback address would be sent it.
const stored = 'belay.key';

export const signedIn = () => localStorage.getItem(stored) !== null;

function keep(key) {
  if (key) localStorage.setItem(stored, key);
  else localStorage.removeItem(stored);
  dispatchEvent(new Event('belay-session'));
}

// send fails with the server's message, and with its stable code where there is one.
export async function send(method, path, { body, signal, headers, key } = {}) {
  const sent = key ?? localStorage.getItem(stored);
  const response = await fetch(`/v1${path}`, {
    method, signal, body: JSON.stringify(body), redirect: 'error', headers: { Authorization: `Bearer ${sent}`, ...headers },
  }).catch(error => { throw signal?.aborted ? error : new Error('The server cannot be reached.'); });
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({}));
  if (response.status === 401 && key === undefined && sent === localStorage.getItem(stored)) keep(null);
  throw Object.assign(new Error(error?.message ?? `The server answered ${response.status}.`), { code: error?.code, status: response.status });
}

export const call = async (method, path, options) => (await send(method, path, options)).json();
export const get = (path, signal) => call('GET', path, { signal });
export const post = (path, body) => call('POST', path, { body });

export async function redeem(code) {
  keep((await call('POST', '/login/keys', { body: { code }, key: '' })).secret);
}

// signIn trades a key for one of the browser's own, which expires. The key itself is not kept.
export async function signIn(key) {
  await redeem((await call('POST', '/login/codes', { body: { name: 'dashboard' }, key })).code);
}

export async function signOut(me) {
  await call('DELETE', `/keys/${me.key.id}`);
  keep(null);
}

export const ended = status => status !== 'queued' && status !== 'running';

const pause = millis => new Promise(resume => setTimeout(resume, millis));
const lasting = error => error.status < 500 && error.status !== 429;
const offline = state => document.body.classList.toggle('offline', state);

// poll gives show each new result of load, while the page is in view and until signal ends.
// It returns, once the first is shown, a function that loads at once.
export async function poll(load, show, signal) {
  let shown, turn = 0;
  const refresh = async () => {
    const mine = ++turn, result = await load(), text = JSON.stringify(result);
    if (mine === turn && text !== shown && !signal.aborted) {
      shown = text;
      show(result);
    }
  };
  await refresh();
  (async () => {
    for (await pause(3000); !signal.aborted; await pause(3000)) {
      if (!document.hidden) await refresh().then(() => offline(false), error => offline(!signal.aborted && !lasting(error)));
    }
  })();
  return refresh;
}

// follow gives see each event of a run once, in order, until its last or until signal ends.
// EventSource cannot send a key, so this reads the stream itself.
export async function follow(run, see, signal) {
  for (let after = 0; !signal.aborted; await pause(1000)) {
    try {
      const response = await send('GET', `/runs/${run}/events`, { signal, headers: { 'Last-Event-ID': after } });
      offline(false);
      if (response.status === 204) return;
      for await (const { id, event, data } of serverEvents(response.body)) {
        const body = JSON.parse(data);
        after = Number(id);
        see(event, body, after);
        if (['status', 'done', 'error'].includes(event) && ended(body.status)) return;
      }
    } catch (error) {
      if (lasting(error) || signal.aborted) return;
      offline(true);
    }
  }
}

async function* serverEvents(body) {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = '', chunk; !(chunk = await reader.read()).done;) {
    const blocks = (rest + chunk.value).split('\n\n');
    rest = blocks.pop();
    for (const block of blocks) {
      const fields = Object.fromEntries(block.split('\n').map(line => line.match(/^([^:]*):? ?(.*)$/s).slice(1)));
      if (fields.id) yield fields;
    }
  }
}
