import { h } from './dom.js';

export function dollars(amount = 0) {
  const digits = amount > 0 && amount < 0.01 ? 4 : 2;
  return amount.toLocaleString('en-US', { style: 'currency', currency: 'USD', minimumFractionDigits: digits, maximumFractionDigits: digits });
}

// cost is a floor when some requests had no known price.
export function cost(usage) {
  if (!usage.unpriced) return dollars(usage.cost);
  return usage.cost ? `≥ ${dollars(usage.cost)}` : 'unpriced';
}

export const compact = number => number.toLocaleString('en-US', { notation: 'compact', maximumFractionDigits: 1 });
export const tokens = usage => compact(usage.input + usage.output);
export const count = (n, noun) => `${n} ${noun}${n === 1 ? '' : 's'}`;
export const baseName = path => path.split(/[\\/]/).pop();

export function duration(millis) {
  const seconds = Math.round(millis / 1000);
  if (millis < 1000) return `${Math.max(0, Math.round(millis))} ms`;
  if (seconds < 60) return `${seconds} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
  return `${Math.floor(seconds / 3600)} h ${Math.floor(seconds / 60) % 60} min`;
}

function since(time) {
  const minutes = Math.floor((Date.now() - new Date(time)) / 60_000);
  if (minutes < 1) return 'just now';
  if (minutes < 60) return `${minutes} min ago`;
  if (minutes < 48 * 60) return `${Math.floor(minutes / 60)} h ago`;
  return `${Math.floor(minutes / 1440)} days ago`;
}

// ago is a time that keeps itself current.
export const ago = time => h('time', { datetime: time, title: new Date(time).toLocaleString() }, since(time));

setInterval(() => document.querySelectorAll('time').forEach(time => { time.textContent = since(time.dateTime); }), 20_000);

// plain spells out the characters that could hide or reorder part of a command or a diff.
export const plain = text => text.replace(/(?![\t\n]|\r\n|\r$)[\p{Cc}\p{Cf}\u2028\u2029]/gu,
  hidden => `\\u{${hidden.codePointAt(0).toString(16)}}`);

export const code = text => h('pre.code', { tabindex: 0 }, plain(text));

// prose lays out the commonest Markdown. It makes no links and no images, and HTML stays text.
export function prose(text) {
  const root = h('.prose');
  let fence, block;
  for (const line of text.split(/\r?\n/)) {
    const [, ticks] = line.match(/^\s*(`{3,})[^`]*$/) ?? [];
    const [, hashes, bullet, number, rest] = line.match(/^(?:(#{1,6}) |\s*([-*]) |\s*(\d{1,9})[.)] )?(.*)$/s);
    const open = (tag, ...more) => root.appendChild(h(tag, ...more));
    if (fence) {
      if (ticks?.length >= fence.length) fence = block = null;
      else block.append(plain(line), '\n');
    } else if (ticks) {
      [fence, block] = [ticks, root.appendChild(code(''))];
    } else if (hashes || !line.trim()) {
      if (hashes) open('h3', inline(rest));
      block = null;
    } else if (bullet || number) {
      if (block?.localName !== (bullet ? 'ul' : 'ol')) block = open(bullet ? 'ul' : 'ol');
      block.append(h('li', { value: number }, inline(rest)));
    } else if (block?.localName === 'p') {
      block.append(h('span', '\n', inline(line)));
    } else {
      block = open('p', inline(line));
    }
  }
  return root;
}

function inline(text) {
  return text.split(/(`[^`]+`|\*\*[^*]+\*\*)/).map((part, i) => {
    if (i % 2 === 0) return part;
    return part[0] === '`' ? h('code', part.slice(1, -1)) : h('strong', part.slice(2, -2));
  });
}
