// Every element is made here, and a string only ever becomes a text node.

// h makes an element from 'tag.class.class', optional attributes, and children.
// Attributes that are functions listen: {click() {}}. False and null are left out.
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split('.');
  return furnish(document.createElement(tag || 'div'), classes, children);
}

// s is h for SVG.
export function s(selector, ...children) {
  const [tag, ...classes] = selector.split('.');
  return furnish(document.createElementNS('http://www.w3.org/2000/svg', tag), classes, children);
}

function furnish(element, classes, children) {
  element.classList.add(...classes.filter(Boolean));
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') element.addEventListener(name, value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? '' : value);
  }
  return fill(element, children);
}

// fill replaces an element's children. Keyboard focus stays with the child of the same data-key.
export function fill(element, ...children) {
  const focused = element.contains(document.activeElement) && document.activeElement.dataset.key;
  element.replaceChildren();
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  if (focused) element.querySelector(`[data-key="${CSS.escape(focused)}"]`)?.focus({ preventScroll: true });
  return element;
}

const icons = {
  runs: 'M3 12h4l3-7 4 14 3-7h4',
  chats: 'M6 4h12a3 3 0 0 1 3 3v7a3 3 0 0 1-3 3h-6l-5 4v-4H6a3 3 0 0 1-3-3V7a3 3 0 0 1 3-3z',
  cost: 'M5 20v-7M12 20V4M19 20V9',
  keys: 'M12 15.5a4.5 4.5 0 1 1-9 0 4.5 4.5 0 0 1 9 0zM11 12l9-9M16 7l3 3',
  plus: 'M12 5v14M5 12h14',
  back: 'M14 6l-6 6 6 6',
  next: 'M10 6l6 6-6 6',
  theme: 'M20 14.5A8.5 8.5 0 0 1 9.5 4 8.5 8.5 0 1 0 20 14.5z',
  leave: 'M10 4H6a2 2 0 0 0-2 2v12a2 2 0 0 0 2 2h4M16 8l4 4-4 4M20 12H10',
  download: 'M12 4v11M7 11l5 5 5-5M5 20h14',
  send: 'M12 19V5M6 11l6-6 6 6',
  done: 'M6 12.5l4 4 8-9',
  failed: 'M7 7l10 10M17 7L7 17',
  cancelled: 'M7 12h10',
  waiting: 'M9 7v10M15 7v10',
  queued: 'M12 6v6l4 2.5',
  running: 'M12 4a8 8 0 0 1 8 8',
};

export const icon = name => s('svg.icon', { viewBox: '0 0 24 24', 'aria-hidden': 'true' }, s('path', { d: icons[name] }));

// mark and badge show a state: done, failed, cancelled, waiting, queued or running.
export const mark = (state, label = state) => h(`span.mark.${state}`, { role: 'img', 'aria-label': label, title: label }, icon(state));
export const badge = (state, label = state) => h(`span.badge.${state}`, icon(state), label);

export function heading(title, ...actions) {
  document.title = `${title} · belay`;
  return h('header.heading', h('h1', title), h('.actions', actions));
}

export const scrollToEnd = () => scrollTo(0, document.documentElement.scrollHeight);
export const backLink = (href, label) => h('a.back', { href }, icon('back'), label);
export const empty = (title, ...hint) => h('.empty', h('h2', title), h('p', hint));
export const field = (label, control) => h('label.field', h('span', label), control);
export const check = (label, attributes) => h('label.check', h('input', { type: 'checkbox', ...attributes }), label);

// segments is a row of links, of which one is current.
export function segments(label, current, links) {
  return h('nav.segments', { 'aria-label': label }, links.map(([value, text, href]) =>
    h('a', { href, 'aria-current': value === current && 'true', 'data-key': `${label} ${value}` }, text)));
}

let toastTimer;

export function toast(text) {
  const element = fill(document.getElementById('toast'), text);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => fill(element), 6000);
}

// button ignores presses while its action is under way, and reports a failure.
export function button(classes, label, action, attributes) {
  const element = h(`button.${classes}`, { type: 'button', ...attributes, click: () => busy(element, action, toast) }, label);
  return element;
}

// form gives submit its FormData, and shows a failure in place. Ctrl or ⌘ with Enter submits from a text area.
export function form(classes, submit, ...children) {
  const problem = h('p.problem', { role: 'alert' });
  const element = h(`form.${classes}`, {
    submit(event) {
      event.preventDefault();
      fill(problem);
      busy(element, () => submit(new FormData(element)), text => fill(problem, text));
    },
    keydown(event) {
      if (event.key === 'Enter' && (event.ctrlKey || event.metaKey)) element.requestSubmit();
    },
  }, children, problem);
  return element;
}

async function busy(element, action, report) {
  if (element.ariaBusy) return;
  element.ariaBusy = 'true';
  try {
    await action();
  } catch (error) {
    report(error.message);
  }
  element.ariaBusy = null;
}

// dialog opens a form over the page, and closes it once submit succeeds. Without submit it only informs.
export function dialog({ title, verb, danger, submit }, ...children) {
  const element = h('dialog', { 'aria-label': title, close: () => element.remove() },
    form('stack', async data => { await submit(data); element.close(); },
      h('h2', title), children,
      h('.actions',
        button('', submit ? 'Back' : 'Close', () => element.close()),
        submit && h(`button.${danger ? 'danger' : 'primary'}`, verb))));
  document.body.append(element);
  element.showModal();
}
