import { get } from './api.js';
import { fill, h, heading, segments } from './dom.js';
import { compact, dollars } from './format.js';

const spans = [7, 30, 90], dayMillis = 86_400_000;
// The users who spent most have a colour each, and the rest share the last.
const colours = 4;

const measures = {
  cost: { of: row => row.cost, show: dollars },
  tokens: { of: row => row.input + row.output, show: compact },
};

const sum = (rows, of) => rows.reduce((total, row) => total + of(row), 0);
const dayName = day => new Date(day).toLocaleDateString('en-US', { month: 'short', day: 'numeric', timeZone: 'UTC' });

export async function cost({ query, signal }) {
  const span = spans.find(days => days === Number(query.get('days'))) ?? 30;
  const by = query.get('by') === 'tokens' ? 'tokens' : 'cost', measure = measures[by];
  const [{ days: rows }, { key }] = await Promise.all([get(`/usage?days=${span}`, signal), get('/whoami', signal)]);
  const days = Array.from({ length: span }, (_, i) => new Date(Date.now() - (span - 1 - i) * dayMillis).toISOString().slice(0, 10));
  const users = [...Map.groupBy(rows, row => row.user)].sort(([, a], [, b]) => sum(b, measure.of) - sum(a, measure.of));
  const series = new Map(users.map(([user], rank) => [user, `series${Math.min(rank, colours - 1)}`]));
  const spent = sum(rows, measures.cost.of), link = (days, by) => `#/cost?days=${days}&by=${by}`;

  return [
    heading('Cost', segments('Span', span, spans.map(days => [days, `${days} days`, link(days, by)]))),
    h('dl.tiles',
      tile(`Last ${span} days`, dollars(spent), `${dollars(spent / span)} a day`),
      tile('Tokens', compact(sum(rows, measures.tokens.of)), `${compact(sum(rows, row => row.output))} output`),
      tile('Your key this month', dollars(key.spent), key.caps.maxCost ? `of ${dollars(key.caps.maxCost)}` : 'no limit')),
    h('section.card.chart',
      h('header', h('h2', 'By day'), segments('Measure', by, Object.keys(measures).map(name => [name, name, link(span, name)]))),
      chart(days, Map.groupBy(rows, row => row.day), measure, series)),
    users.length > 0 && h('.card', h('table',
      h('thead', h('tr', ['User', 'Input', 'Output', 'Cost'].map(name => h('th', name)))),
      h('tbody', users.map(([user, own]) => h('tr',
        h('td', h(`span.swatch.${series.get(user)}`), user),
        h('td', compact(sum(own, row => row.input))), h('td', compact(sum(own, row => row.output))), h('td', dollars(sum(own, measures.cost.of)))))))),
    h('p.muted', 'Days are in UTC. A model with no known price counts tokens and no cost.'),
  ];
}

const tile = (name, value, note) => h('.card', h('dt', name), h('dd.figure', value), h('dd.muted', note));

// gridStep returns the roundest step of which four reach the highest value.
function gridStep(highest) {
  const power = 10 ** Math.floor(Math.log10(highest / 4));
  return power * [1, 2, 2.5, 5, 10].find(factor => factor * power * 4 >= highest);
}

// chart draws a stacked bar for each day. The pointer and the arrow keys read one out.
function chart(days, byDay, { of, show }, series) {
  const rowsOf = day => byDay.get(day) ?? [], total = day => sum(rowsOf(day), of);
  const step = gridStep(Math.max(...days.map(total)) || 4), readout = h('p.readout', { 'aria-live': 'polite' });
  let chosen;
  function choose(index) {
    bars[chosen]?.classList.remove('chosen');
    chosen = Math.max(0, Math.min(days.length - 1, index));
    bars[chosen].classList.add('chosen');
    fill(readout, h('strong', show(total(days[chosen]))), ` on ${dayName(days[chosen])}`);
  }
  const bars = days.map((day, i) => h('.bar', { pointerenter: () => choose(i) },
    rowsOf(day).filter(of).sort((a, b) => series.get(b.user).localeCompare(series.get(a.user))).map(row => {
      const part = h(`.${series.get(row.user)}`, { title: `${row.user}: ${show(of(row))}` });
      part.style.height = `${100 * of(row) / (4 * step)}%`;
      return part;
    })));
  choose(days.length - 1);
  const keydown = event => choose(chosen + ({ ArrowLeft: -1, ArrowRight: 1 }[event.key] ?? 0));
  return [readout, h('.plot',
    h('.scale', { 'aria-hidden': 'true' }, [4, 3, 2, 1, 0].map(n => h('span', show(n * step)))),
    h('.bars', { tabindex: 0, role: 'group', 'aria-label': 'A bar for each day; the arrow keys read them out', keydown }, bars),
    h('.days', { 'aria-hidden': 'true' }, [0, days.length >> 1, days.length - 1].map(i => h('span', dayName(days[i])))))];
}
