import { button, h } from './dom.js';
import { count, plain } from './format.js';

// How many lines of a file, and how many files, are drawn at a time.
const linesAtOnce = 300, filesAtOnce = 40;

// diff draws a unified diff, with or without git's headers.
export const diff = text => inParts(h('.diff'), parse(text), filesAtOnce, 'file', file => {
  const tally = kind => file.lines.filter(line => line.kind === kind).length;
  return h('.file',
    h('header', h('code', plain(file.name)), h('span.muted', file.notes.join(', ')), h('span.added', `+${tally('added')}`), h('span.removed', `−${tally('removed')}`)),
    inParts(h('.lines'), file.lines, linesAtOnce, 'line', ({ kind, before, after, text }) =>
      h(`.line.${kind}`, { 'data-before': before, 'data-after': after }, h('code', plain(text)))));
});

function inParts(parent, items, size, noun, draw) {
  parent.append(...items.slice(0, size).map(draw));
  if (items.length > size) {
    const more = parent.appendChild(button('more', `Show more (${count(items.length - size, noun)} left)`, () => {
      more.remove();
      inParts(parent, items.slice(size), size, noun, draw);
    }));
  }
  return parent;
}

// parse counts a hunk's lines, since a removed line may look like a header.
function parse(text) {
  const files = [];
  let file, before, after, leftBefore = 0, leftAfter = 0;
  const begin = name => files.push(file = { name, notes: [], lines: [] });
  for (const line of text.split('\n')) {
    const hunk = line.match(/^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/);
    if (hunk) {
      if (!file) begin('');
      [before, leftBefore, after, leftAfter] = hunk.slice(1).map(number => Number(number ?? 1));
      file.lines.push({ kind: 'hunk', text: line });
    } else if (leftBefore + leftAfter > 0 && /^[-+ ]/.test(line)) {
      const drawn = { kind: { '+': 'added', '-': 'removed' }[line[0]] ?? 'kept', text: line };
      if (line[0] !== '+') [drawn.before, leftBefore] = [before++, leftBefore - 1];
      if (line[0] !== '-') [drawn.after, leftAfter] = [after++, leftAfter - 1];
      file.lines.push(drawn);
    } else if (line.startsWith('diff --git ')) {
      begin(line.slice(line.lastIndexOf(' b/') + 1).replace(/^b\/|^diff --git /, ''));
    } else if (/^(---|\+\+\+) /.test(line)) {
      if (!file || file.lines.length) begin('');
      if (line.slice(4) !== '/dev/null') file.name = line.slice(4).replace(/^("?)[ab]\//, '$1').trimEnd();
    } else if (/^(new file|deleted file|rename from|new mode|GIT binary|Binary files)/.test(line) && file && !file.lines.length) {
      file.notes.push(/binary/i.test(line.slice(0, 10)) ? 'binary' : plain(line.replace(' mode 100644', '')));
    } else if (line && !line.startsWith('index ') && (!file || file.lines.length)) {
      if (!file) begin('');
      file.lines.push({ kind: 'hunk', text: line });
    }
  }
  return files;
}
